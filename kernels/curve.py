"""The invertible curve through which analysis and networks see linear light.

It is a square root with a straight toe, odd, unclamped, and relative to an exposure, so that a
plate gives the same result however many stops it is moved.
"""

import numpy as np
from numpy import sqrt

from cleanplate.kernels.arrays import contiguous
from cleanplate.kernels.kernel import Floats, Grid, Scalar, helper, kernel

MID_GREY = 0.2
TOE = 0.04


@helper
def encoded(linear: Scalar, exposure: Scalar) -> Scalar:
    size = sqrt(abs(linear) * (MID_GREY / exposure) + TOE * TOE) - TOE
    return size if linear >= 0.0 else -size


@helper
def decoded(value: Scalar, exposure: Scalar) -> Scalar:
    return value * (abs(value) + 2.0 * TOE) * (exposure / MID_GREY)


@kernel
def _encode(y: int, x: int, linear: Grid, exposure: float, out: Grid) -> None:
    out[y, x] = encoded(linear[y, x], exposure)


def encode(linear: Floats, exposure: float) -> Floats:
    """Puts `exposure` near 0.4, where display encodings put mid grey."""
    flat = contiguous(linear).reshape(1, -1)
    out = np.empty_like(flat)
    _encode(flat.shape, flat, float(exposure), out)
    return out.reshape(linear.shape)


def decode(values: Floats, exposure: float) -> Floats:
    linear: Floats = decoded(values, float(exposure))
    return linear


def exposure_of(linear: Floats) -> float:
    """A typical level that a few highlights do not move. NaN and inf do not count."""
    levels = np.abs(linear[np.isfinite(linear)])
    level = float(np.sqrt(np.sqrt(levels)).mean()) ** 4 if levels.size else 0.0
    return level if level > 1e-20 else MID_GREY
