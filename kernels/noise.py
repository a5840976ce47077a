"""Random numbers that depend on a pixel's position and a seed, and on nothing else."""

from numpy import float32, int32, int64

from cleanplate.kernels.arrays import empty
from cleanplate.kernels.kernel import Floats, Grid, Scalar, helper, kernel

_LOW_BITS = (1 << 31) - 1


@helper
def _stirred(value: Scalar) -> Scalar:
    """31 bits in and out, so that no product overflows."""
    first = ((value ^ (value >> 15)) * 739982445) & _LOW_BITS
    second = ((first ^ (first >> 13)) * 695872825) & _LOW_BITS
    return second ^ (second >> 16)


@helper
def scrambled(y: Scalar, x: Scalar, seed: Scalar) -> Scalar:
    row = _stirred((_stirred(int64(seed) & _LOW_BITS) + int64(y)) & _LOW_BITS)
    return _stirred((_stirred(row ^ 1540483477) ^ (int64(x) * 1103515245)) & _LOW_BITS)


@kernel
def _white(plane: int, y: int, x: int, top: int, left: int, seed: int, out: Grid) -> None:
    bits = scrambled(y + top, x + left, seed * 4 + plane)
    # The sum of five even draws is near enough normal.
    total = (bits & 63) + ((bits >> 6) & 63) + ((bits >> 12) & 63)
    total += ((bits >> 18) & 63) + ((bits >> 24) & 63)
    out[plane, y, x] = (float32(int32(total)) - 157.5) * (1.0 / 41.307)


def white_noise(like: Floats, top: int, left: int, seed: int) -> Floats:
    """Three independent planes of unit variance, for pixels like these from (top, left)."""
    out = empty((3, *like.shape[-2:]), like)
    _white(out.shape, top, left, seed, out)
    return out
