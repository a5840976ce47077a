"""Tells what moves with the background from what does not, and a cut from fast motion."""

import numpy as np
from numpy import float32, nan

from cleanplate.kernels.kernel import Floats, Grid, kernel
from cleanplate.kernels.mesh import warp
from cleanplate.kernels.planes import blur, enlarge, halve, spread_sums
from cleanplate.kernels.solver.equations import NOISE
from cleanplate.kernels.solver.pyramid import Pyramid, restricted
from cleanplate.kernels.solver.solve import mesh_at
from cleanplate.kernels.tune import T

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


def misfit(target: Pyramid, source: Pyramid, mesh: Floats) -> Floats:
    """Local error over what is to be expected there, at half resolution. NaN where unseen."""
    _, height, width = target[0].shape
    sums = np.zeros((3, height, width), float32)
    _differences((height - 2, width - 2), target[0], warp(source[0], mesh, (height, width)), sums)
    error, tolerance, known = blur(halve(sums), 1.0)
    return np.where(known > 0.2, error / np.maximum(tolerance, 1e-12), float32(nan))


def unexplained(target: Pyramid, background_misfit: Floats) -> Pyramid | None:
    """The parts of the target that do not follow the background, if there are any."""
    odd = blur((background_misfit > _ODD).astype(float32)[None], 1.5)
    if np.count_nonzero(odd > 0.5) < 12:
        return None
    return restricted(target[:3], 1.5 * enlarge(odd, target[0].shape, 2)[0])


def subject_likelihood(background_misfit: Floats, subject_misfit: Floats) -> Floats:
    """0..1. Plain areas fit either motion, so they take the answer of the texture around them."""
    known = np.isfinite(background_misfit)
    # A subject that deforms fits no mesh, but it is not background either.
    lead = np.log((1 + background_misfit) / (1 + np.fmin(subject_misfit, T("s_cap", 3.0))))
    lead[~known] = 0
    pro = np.maximum(lead - 0.15, 0)
    contra = np.maximum(-lead, 0) + float32(T("s_bg", 0.02)) * known
    likelihood: Floats = spread_sums(np.stack([pro, pro + contra]), T("s_firm", 0.3))[0]
    return likelihood


def unlikeness(target: Pyramid, source: Pyramid, mesh: Floats) -> float:
    """The share of two pictures' structure that the mesh fails to match: near 1 across a cut."""
    # Coarse enough that grain, blur and water have averaged out.
    level = min(2, len(target) - 1)
    first = target[level]
    second = warp(source[level], mesh_at(mesh, level, first.shape), first.shape)
    known = np.isfinite(first + second)
    pair = np.where(known, np.concatenate([first, second]), float32(0))
    means = blur(np.concatenate([pair, known.astype(float32)]), 3.0)
    a, b = (pair - means[:2] / np.maximum(means[2], 1e-6)) * known
    error, energy = halve(np.stack([np.square(a - b), a * a + b * b]), 2)
    blocks = halve(known.astype(float32), 2)[0]
    # Each textured block has one vote, so a bright subject cannot outvote its background.
    votes = energy / (energy + (NOISE / 2) ** 2)
    return float((votes * error / (energy + 1e-12)).sum() / (votes.sum() + 0.05 * blocks.sum() + 1))
