"""The one motion that explains most of a mesh: a plane's, seen by a moving camera."""

from functools import cache

import numpy as np
from numpy import float32

from cleanplate.kernels.arrays import beside, download
from cleanplate.kernels.kernel import Floats

TERMS = 8


@cache
def _basis(rows: int, columns: int) -> Floats:
    """A homography to first order, shaped (terms, 2, rows, columns)."""
    down, across = np.indices((rows, columns), float32)
    side = max(rows, columns)
    x, y = (2 * across - columns + 1) / side, (2 * down - rows + 1) / side
    one, zero = np.ones_like(x), np.zeros_like(x)
    terms = [(one, zero), (zero, one), (x, zero), (y, zero), (zero, x), (zero, y)]
    return np.array([*terms, (x * x, x * y), (x * y, y * y)], float32)


def fit_camera(mesh: Floats, weight: Floats, tolerances: tuple[float, ...]) -> Floats:
    """Robust least squares from the median shift, ignoring vertices ever less far from the fit.

    Its few hundred vertices are fitted on the CPU, wherever the mesh is.
    """
    rows, columns = weight.shape
    basis = _basis(rows, columns)
    stride = max(1, round((rows * columns / 500) ** 0.5))
    some = np.s_[..., ::stride, ::stride]
    design, motion = basis[some].reshape(TERMS, 2, -1), download(mesh)[some].reshape(2, -1)
    weight = download(weight)[some].ravel() + float32(1e-9)
    model = np.zeros(TERMS, float32)
    for axis, values in enumerate(motion):
        order = values.argsort(kind="stable")
        running = weight[order].cumsum()
        model[axis] = values[order[running.searchsorted(running[-1] / 2)]]
    flat = design.reshape(TERMS, -1)
    # With little to go on, prefer a plain shift.
    restraint = np.diag([1e-7, 1e-7, 1e-4, 1e-4, 1e-4, 1e-4, 1e-3, 1e-3])
    for tolerance in tolerances:
        miss = np.square(motion - (model @ flat).reshape(2, -1)).sum(axis=0)
        trust = weight / np.square(1 + miss / tolerance**2)
        scaled = (design * (trust / trust.sum())).reshape(TERMS, -1)
        model = np.linalg.solve(scaled @ flat.T + restraint, scaled @ motion.ravel())
        model = model.astype(float32)
    fitted: Floats = (model @ basis.reshape(TERMS, -1)).reshape(2, rows, columns)
    return beside(fitted, mesh)
