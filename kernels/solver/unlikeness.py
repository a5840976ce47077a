"""Tells a cut from fast motion."""

import numpy as np
from numpy import float32

from cleanplate.kernels.arrays import replayed
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.mesh import warp
from cleanplate.kernels.planes import blur, halve
from cleanplate.kernels.solver.equations import NOISE
from cleanplate.kernels.solver.pyramid import Pyramid
from cleanplate.kernels.solver.solve import mesh_at


def unlikeness(target: Pyramid, source: Pyramid, mesh: Floats) -> float:
    """The share of two pictures' structure that the mesh fails to match: near 1 across a cut."""
    # Coarse enough that grain, blur and water have averaged out.
    level = min(2, len(target) - 1)
    return float(_unmatched(target[level], source[level], mesh, level))


@replayed
def _unmatched(first: Floats, source: Floats, mesh: Floats, level: int) -> Floats:
    second = warp(source, mesh_at(mesh, level, first.shape), first.shape)
    known = np.isfinite(first + second)
    pair = np.where(known, np.concatenate([first, second]), float32(0))
    means = blur(np.concatenate([pair, known.astype(float32)]), 3.0)
    a, b = (pair - means[:2] / np.maximum(means[2], 1e-6)) * known
    error, energy = halve(np.stack([np.square(a - b), a * a + b * b]), 2)
    blocks = halve(known.astype(float32), 2)[0]
    # Each textured block has one vote, so a bright subject cannot outvote its background.
    votes = energy / (energy + (NOISE / 2) ** 2)
    unmatched: Floats = (votes * error / (energy + 1e-12)).sum()
    return unmatched / (votes.sum() + 0.05 * blocks.sum() + 1)
