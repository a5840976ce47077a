"""Tells what moves with the background from what does not."""

from collections.abc import Mapping

import numpy as np
from numpy import float32, nan

from cleanplate.kernels.arrays import download, replayed, zeros
from cleanplate.kernels.kernel import Floats, Grid, kernel
from cleanplate.kernels.mesh import CELL, warp
from cleanplate.kernels.planes import blur, enlarge, halve, resample, spread, spread_sums
from cleanplate.kernels.solver.equations import NOISE
from cleanplate.kernels.solver.pyramid import Pyramid, restricted
from cleanplate.kernels.solver.solve import estimate_rest

_ODD = 1.5
"""The misfit above which a place is not following the mesh: about half a pixel of slip."""


@kernel
def _differences(y: int, x: int, target: Grid, warped: Grid, out: Grid) -> None:
    gx = target[0, y + 1, x + 2] - target[0, y + 1, x]
    gy = target[0, y + 2, x + 1] - target[0, y, x + 1]
    residual = warped[0, y + 1, x + 1] - target[0, y + 1, x + 1]
    tolerance = 0.0625 * (gx * gx + gy * gy) + 1.5 * NOISE * NOISE
    known = residual * residual + tolerance > 0.0
    out[0, y + 1, x + 1] = residual * residual if known else 0.0
    out[1, y + 1, x + 1] = tolerance if known else 0.0
    out[2, y + 1, x + 1] = 1.0 if known else 0.0


@replayed
def _misfit(target: Floats, source: Floats, mesh: Floats) -> Floats:
    """Local error over what is to be expected there, at half resolution. NaN where unseen."""
    _, height, width = target.shape
    sums = zeros((3, height, width), target)
    _differences((height - 2, width - 2), target, warp(source, mesh, (height, width)), sums)
    error, tolerance, known = blur(halve(sums), 1.0)
    return np.where(known > 0.2, error / np.maximum(tolerance, 1e-12), float32(nan))


def _least_misfit(
    target: Pyramid, sources: Mapping[int, Pyramid], meshes: Mapping[int, Floats]
) -> Floats:
    """What one neighbour hides, the other shows."""
    each = [_misfit(target[0], source[0], meshes[side]) for side, source in sources.items()]
    return np.fmin(each[0], each[-1])


def find_subject(
    target: Pyramid, sources: Mapping[int, Pyramid], background: Mapping[int, Floats]
) -> tuple[Floats, dict[int, tuple[Floats, Floats]]] | None:
    """Whatever does not follow the background, if anything.

    Gives its likelihood at half resolution, and its mesh and confidence towards each source.
    """
    misfit = _least_misfit(target, sources, background)
    known = np.isfinite(misfit)
    if not (some := download(misfit[known])[::7]).size:
        return None
    # Grain or a blurred frame raises the misfit everywhere, and is no subject.
    usual = max(1.0, 2.5 * float(np.quantile(some, 0.4)))
    odd = blur((misfit > _ODD * usual).astype(float32)[None], 1.5)
    if np.count_nonzero(odd > 0.5) < 12:
        return None
    rest = restricted(target[:3], 1.5 * enlarge(odd, target[0].shape, 2)[0])
    motions = {}
    for side, source in sources.items():
        mesh, evidence = estimate_rest(rest, source, (1, 2, 2))
        evidence *= np.minimum(np.square(mesh - background[side]).sum(axis=0), 1)
        motions[side] = spread(mesh, evidence, 4.0), evidence
    own = _least_misfit(target, sources, {side: mesh for side, (mesh, _) in motions.items()})
    # A subject that deforms fits no mesh, but it is not background either.
    lead = np.where(known, np.log((usual + misfit) / (usual + np.fmin(own, 3 * usual))), float32(0))
    pro, contra = np.maximum(lead - 0.15, 0), np.maximum(-lead, 0) + float32(0.02) * known
    # Plain areas fit either motion, so they take the answer of the texture around them.
    return spread_sums(np.stack([pro, pro + contra]), 0.3)[0], motions


def clear_of_subject(likelihood: Floats, mesh: tuple[int, ...]) -> Floats:
    """For each vertex: 1 where no subject is near enough to have dragged it, falling to 0."""
    near = resample(blur(likelihood[None], 3.0), mesh, CELL / 2, -0.5, -0.5)[0]
    return np.square(np.clip(1 - 2.5 * near, 0, 1))
