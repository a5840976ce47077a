"""Small copies of frames for analysis, packed so that one load fetches a whole pixel.

A packed pixel is an int64: red, green and blue on the analysis curve in 16 bits each, the visible
share of the pixel in 8, and one bit that says a full-resolution sample there is clear of anything
hidden.
"""

import numpy as np
from numpy import float32, int32, int64, uint64
from numpy.typing import NDArray

from cleanplate.kernels.arrays import contiguous, empty, replayed, zeros
from cleanplate.kernels.curve import decoded, encoded
from cleanplate.kernels.kernel import Floats, Grid, Scalar, helper, kernel
from cleanplate.kernels.mesh import destination, expand_rows
from cleanplate.kernels.sampling import between, bilinear, clamp, inside, mix

Packed = NDArray[np.int64]
Flags = NDArray[np.bool_]

FILTER_REACH = 2
"""Full-resolution pixels that the cubic filter reads on each side."""

_STEPS = 4096.0
_LOWEST = -2.0
_LARGEST = 1e30


@kernel
def _average(y: int, x: int, pixels: Grid, hidden: Grid, factor: int, out: Grid) -> None:
    count, red, green, blue = 0.0, 0.0, 0.0, 0.0
    for i in range(factor):
        for j in range(factor):
            row, column = uint64(y * factor + i), uint64(x * factor + j)
            r, g, b = pixels[row, column, 0], pixels[row, column, 1], pixels[row, column, 2]
            if not abs(r) + abs(g) + abs(b) < _LARGEST:
                hidden[row, column] = True
            elif not hidden[row, column]:
                count += 1.0
                red += r
                green += g
                blue += b
    share = 1.0 / max(count, 1.0)
    out[0, y, x], out[1, y, x], out[2, y, x] = red * share, green * share, blue * share
    out[3, y, x] = count / float32(factor * factor)


def average_visible(pixels: Floats, hidden: Flags, factor: int) -> Floats:
    """Mean red, green and blue of each block's visible pixels, then their share of the block.

    Marks NaN and inf as hidden, in place.
    """
    out = empty((4, hidden.shape[0] // factor, hidden.shape[1] // factor), pixels)
    _average(out.shape[1:], pixels, hidden, factor, out)
    return out


@replayed
def any_in_blocks(flags: Flags, factor: int, margin: int = 0) -> Flags:
    """Whether each block, widened by a margin, holds a flag."""
    for _ in range(2):
        padded = zeros((len(flags) + 2 * margin, flags.shape[1]), flags, np.bool_)
        padded[margin : margin + len(flags)] = flags
        blocks = zeros((len(flags) // factor, flags.shape[1]), flags, np.bool_)
        for offset in range(factor + 2 * margin):
            blocks |= padded[offset::factor][: len(blocks)]
        flags = contiguous(blocks.T)
    return flags


@helper
def _quantised(value: Scalar) -> Scalar:
    return int64(clamp((value - _LOWEST) * _STEPS + 0.5, float32(0.0), float32(65535.0)))


@helper
def _channel(pixel: Scalar, channel: int) -> Scalar:
    return float32(int32((pixel >> (16 * channel)) & 65535)) * (1.0 / _STEPS) + _LOWEST


@helper
def is_clear(packed: Grid, y: Scalar, x: Scalar) -> Scalar:
    row = int32(clamp(y + 0.5, float32(0.0), float32(packed.shape[0] - 1)))
    column = int32(clamp(x + 0.5, float32(0.0), float32(packed.shape[1] - 1)))
    within = inside(y, packed.shape[0]) & inside(x, packed.shape[1])
    return within & (packed[uint64(row), uint64(column)] >> 56 != 0)


@kernel
def _pack(y: int, x: int, picture: Grid, visible: Grid, clear: Grid, out: Grid) -> None:
    pixel = _quantised(picture[0, y, x]) | (_quantised(picture[1, y, x]) << 16)
    pixel |= (_quantised(picture[2, y, x]) << 32) | (int64(visible[y, x] * 255.0) << 48)
    out[y, x] = pixel | (int64(clear[y, x]) << 56)


def pack(picture: Floats, visible: Floats, clear: Flags) -> Packed:
    out = empty(visible.shape, visible, int64)
    _pack(out.shape, picture, visible, clear, out)
    return out


@kernel
def _unpack(plane: int, y: int, x: int, packed: Grid, out: Grid) -> None:
    share = float32(int32((packed[y, x] >> 48) & 255)) / 255.0
    out[plane, y, x] = share if plane == 3 else _channel(packed[y, x], plane)


def unpack(packed: Packed) -> tuple[Floats, Floats]:
    """The picture, which is zero where nothing is visible, and each pixel's visible share."""
    out = empty((4, *packed.shape), packed)
    _unpack(out.shape, contiguous(packed), out)
    return out[:3], out[3]


@helper
def _blend(
    a: Scalar, b: Scalar, c: Scalar, d: Scalar, channel: int, across: Scalar, down: Scalar
) -> Scalar:
    upper = mix(_channel(a, channel), _channel(b, channel), across)
    return mix(upper, mix(_channel(c, channel), _channel(d, channel), across), down)


@kernel
def _warp(
    y: int,
    x: int,
    packed: Grid,
    rows: Grid,
    brightness: float,
    red: Grid,
    green: Grid,
    blue: Grid,
    clear: Grid,
) -> None:
    from_y, from_x = destination(rows, y, x)
    top, bottom, down = between(from_y, packed.shape[0])
    left, right, across = between(from_x, packed.shape[1])
    a, b, c, d = packed[top, left], packed[top, right], packed[bottom, left], packed[bottom, right]
    red[y, x] = encoded(decoded(_blend(a, b, c, d, 0, across, down), brightness), 1.0)
    green[y, x] = encoded(decoded(_blend(a, b, c, d, 1, across, down), brightness), 1.0)
    blue[y, x] = encoded(decoded(_blend(a, b, c, d, 2, across, down), brightness), 1.0)
    nearest = (a if across < 0.5 else b) if down < 0.5 else (c if across < 0.5 else d)
    within = inside(from_y, packed.shape[0]) & inside(from_x, packed.shape[1])
    clear[y, x] = float32(int32(nearest >> 56)) if within else 0.0


def warp_packed(
    packed: Packed, mesh: Floats, shape: tuple[int, ...], brightness: float
) -> tuple[Floats, Floats]:
    """The picture where the mesh sends each pixel, times a linear gain, and 1 where it is clear."""
    out = empty((4, *shape), mesh)
    _warp(shape, packed, expand_rows(mesh, shape[1]), float(brightness), *out)
    return out[:3], out[3]


@kernel
def _clear_at(y: int, x: int, packed: Grid, rows: Grid, wanted: Grid, out: Grid) -> None:
    out[y, x] = 0.0
    if wanted[y, x] > 0.0:
        from_y, from_x = destination(rows, y, x)
        out[y, x] = 1.0 if is_clear(packed, from_y, from_x) else 0.0


def clear_at(packed: Packed, mesh: Floats, wanted: Floats) -> Floats:
    """1 at the wanted pixels that the mesh sends somewhere clear."""
    out = empty(wanted.shape, wanted)
    _clear_at(out.shape, packed, expand_rows(mesh, out.shape[1]), wanted, out)
    return out


def clear_points(packed: Packed, places: Floats) -> Flags:
    """On the CPU: whether each of (n, 2) places, x and y from the picture's corner, is clear."""
    within = ((places >= 0) & (places < packed.shape[::-1])).all(axis=1)
    x, y = np.where(within[:, None], places, 0).astype(np.intp).T
    return within & (packed[y, x] >> 56 != 0)


@kernel
def _warp_half(y: int, x: int, half: Grid, rows: Grid, out: Grid) -> None:
    from_y, from_x = destination(rows, y, x)
    out[y, x] = bilinear(half, 0, 0.5 * from_y - 0.25, 0.5 * from_x - 0.25)


def warp_half(half: Floats, mesh: Floats, shape: tuple[int, ...]) -> Floats:
    """Warps a plane that is held at half the proxy's resolution."""
    out = empty(shape, mesh)
    _warp_half(shape, half[None], expand_rows(mesh, shape[1]), out)
    return out
