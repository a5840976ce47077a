"""Carries a mesh across the vertices where it was not seen."""

from collections.abc import Sequence

import numpy as np

from cleanplate.kernels.arrays import replayed, zeros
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
    return _grown_from(fit_camera(mesh, confidence, CAMERA_TOLERANCES), mesh, confidence)


@replayed
def _grown_from(camera: Floats, mesh: Floats, confidence: Floats) -> tuple[Floats, Floats]:
    measured = mesh - camera
    surface = np.zeros_like(measured)

    def apart() -> Floats:
        distance: Floats = np.square(measured - surface).sum(axis=0) / _STRAY**2
        return distance

    for _ in range(_GROWTH_STEPS):
        weight = (confidence / np.square(1 + apart())).astype(np.float32, copy=False)
        surface = _pulled(surface, measured, weight, 2.0, 100.0)
    belongs = (1 / np.square(1 + np.square(apart()))).astype(np.float32, copy=False)
    return camera + surface + belongs * (measured - surface), confidence * belongs


def _pulled(field: Floats, goal: Floats, weight: Floats, stiffness: float, tear: float) -> Floats:
    equations = zeros((YR + 1, *weight.shape), weight)
    equations[XX] = equations[YY] = weight
    equations[XR:] = weight * (field - goal)
    return relax(equations, field, stiffness, tear, 16)


@replayed
def interpolate(mesh: Floats, confidence: Floats, guide: Floats) -> Floats:
    """Keeps the mesh where it is believed. Elsewhere it bends as `guide` does."""
    measured = mesh - guide
    deviation = spread(measured, confidence, 2.0)
    for _ in range(2):
        deviation = _pulled(deviation, measured, confidence, 0.1, 0.3)
    return guide + deviation


@replayed
def remembered(
    paths: tuple[Floats, ...], known: Sequence[Floats], shares: Sequence[float]
) -> Floats:
    """What nearby frames know of each vertex's scene point.

    Each has the mesh to that frame, three planes there (a motion and its confidence), and a weight.
    """
    total: Floats = zeros(known[0].shape, known[0])
    for path, planes, share in zip(paths, known, shares, strict=True):
        there = look_up(path, planes)
        weight = (np.clip(there[2], 0, 1) + 0.02) * share
        total[:2] += there[:2] * weight
        total[2] += weight
    return total[:2] / total[2]
