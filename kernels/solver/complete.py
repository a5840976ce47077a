"""Carries a mesh across the vertices where it was not seen."""

from collections.abc import Sequence

import numpy as np
from numpy import float32

from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.mesh import look_up
from cleanplate.kernels.planes import spread
from cleanplate.kernels.solver.camera import fit_camera
from cleanplate.kernels.solver.equations import XR, XX, YR, YY
from cleanplate.kernels.solver.relax import relax

CAMERA_TOLERANCES = (4.0, 2.0, 1.0, 0.5)
_GROWTH_STEPS = 6
_STRAY = 0.5
"""Pixels a frame by which a vertex may differ from the surface around it and still belong."""


def without_strays(mesh: Floats, confidence: Floats) -> tuple[Floats, Floats]:
    """Takes out of a mesh, and its confidence, whatever parts abruptly from the dominant motion.

    The accepted surface grows out from the camera's motion, so gradual parallax stays in it.
    """
    camera = fit_camera(mesh, confidence, CAMERA_TOLERANCES)
    measured = mesh - camera
    surface = np.zeros_like(measured)

    def apart() -> Floats:
        distance: Floats = np.square(measured - surface).sum(axis=0) / _STRAY**2
        return distance

    for _ in range(_GROWTH_STEPS):
        surface = _pulled(surface, measured, confidence / np.square(1 + apart()), 2.0, 100.0)
    belongs = 1 / np.square(1 + np.square(apart()))
    return camera + surface + belongs * (measured - surface), confidence * belongs


def _pulled(field: Floats, goal: Floats, weight: Floats, stiffness: float, tear: float) -> Floats:
    equations = np.zeros((YR + 1, *weight.shape), float32)
    equations[XX] = equations[YY] = weight
    equations[XR:] = weight * (field - goal)
    return relax(equations, field, stiffness, tear, 16)


def interpolate(mesh: Floats, confidence: Floats, guide: Floats) -> Floats:
    """Keeps the mesh where it is believed. Elsewhere it bends as `guide` does."""
    measured = mesh - guide
    deviation = spread(measured, confidence, 2.0)
    for _ in range(2):
        deviation = _pulled(deviation, measured, confidence, 0.1, 0.3)
    return guide + deviation


def remembered(seen: Sequence[tuple[Floats, Floats, Floats, float]]) -> Floats:
    """What nearby frames know of each vertex's scene point.

    Each gives the mesh to that frame, a motion there, its confidence, and the frame's weight.
    """
    total: Floats = np.zeros((3, *seen[0][0].shape[1:]), float32)
    for path, motion, confidence, share in seen:
        there = look_up(path, np.concatenate([motion, confidence[None]]))
        weight = (np.clip(there[2], 0, 1) + 0.02) * share
        total[:2] += there[:2] * weight
        total[2] += weight
    return total[:2] / total[2]
