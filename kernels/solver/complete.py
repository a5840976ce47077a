"""Carries a mesh across the vertices where it was not seen."""

from collections.abc import Sequence

import numpy as np
from numpy import float32

from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.mesh import look_up
from cleanplate.kernels.planes import spread
from cleanplate.kernels.solver.equations import XR, XX, YR, YY
from cleanplate.kernels.solver.relax import relax
from cleanplate.kernels.tune import T


def interpolate(mesh: Floats, confidence: Floats, guide: Floats) -> Floats:
    """Keeps the mesh where it is believed. Elsewhere it bends as `guide` does."""
    measured = mesh - guide
    deviation = spread(measured, confidence, 2.0)
    equations = np.zeros((YR + 1, *confidence.shape), float32)
    equations[XX] = equations[YY] = confidence
    for _ in range(2):
        equations[XR:] = confidence * (deviation - measured)
        deviation = relax(equations, deviation, T("c_stiff", 0.1), T("c_tear", 0.3), 20)
    return guide + deviation


def remembered(seen: Sequence[tuple[Floats, Floats, Floats, float]]) -> Floats:
    """What nearby frames know of each vertex's scene point.

    Each gives the mesh to that frame, a motion there, its confidence, and how much the frame counts.
    """
    total: Floats = np.zeros((3, *seen[0][0].shape[1:]), float32)
    for path, motion, confidence, share in seen:
        there = look_up(path, np.concatenate([motion, confidence[None]]))
        weight = (np.clip(there[2], 0, 1) + 0.02) * share
        total[:2] += there[:2] * weight
        total[2] += weight
    return total[:2] / total[2]
