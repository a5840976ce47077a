"""The full-resolution mesh warp: each source is sampled once, with a cubic filter."""

import numpy as np
from numpy import float32, floor, int32, uint64

from cleanplate.kernels.curve import decoded, encoded
from cleanplate.kernels.kernel import Floats, Grid, Scalar, helper, kernel
from cleanplate.kernels.mesh import CELL, expand_rows
from cleanplate.kernels.planes import between_rows, stretch_rows
from cleanplate.kernels.proxy import Packed, is_clear
from cleanplate.kernels.sampling import clamp

SHARPNESS = -0.75
"""Keys' parameter. This one keeps more fine detail than Catmull-Rom's -0.5."""


@helper
def _taps(t: Scalar) -> tuple[Scalar, Scalar, Scalar, Scalar]:
    u = 1.0 - t
    first, last = SHARPNESS * t * u * u, SHARPNESS * u * t * t
    second = ((SHARPNESS + 2.0) * t - (SHARPNESS + 3.0)) * t * t + 1.0
    return first, second, 1.0 - first - second - last, last


@helper
def _row(
    flat: Grid, start: Scalar, w0: Scalar, w1: Scalar, w2: Scalar, w3: Scalar
) -> tuple[Scalar, Scalar]:
    """One channel of four pixels in a row, filtered, and the lesser of the middle two."""
    a, b = flat[uint64(start + 3)], flat[uint64(start + 6)]
    return w0 * flat[uint64(start)] + w1 * a + w2 * b + w3 * flat[uint64(start + 9)], min(a, b)


@helper
def _cubic(flat: Grid, width: int, y: Scalar, x: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """The position must have two pixels on each side."""
    top, left = floor(y), floor(x)
    v0, v1, v2, v3 = _taps(y - top)
    w0, w1, w2, w3 = _taps(x - left)
    start, stride = ((int32(top) - 1) * width + int32(left) - 1) * 3, width * 3
    red = _filtered(flat, start, stride, v0, v1, v2, v3, w0, w1, w2, w3)
    green = _filtered(flat, start + 1, stride, v0, v1, v2, v3, w0, w1, w2, w3)
    return red, green, _filtered(flat, start + 2, stride, v0, v1, v2, v3, w0, w1, w2, w3)


@helper
def _filtered(
    flat: Grid,
    start: Scalar,
    stride: Scalar,
    v0: Scalar,
    v1: Scalar,
    v2: Scalar,
    v3: Scalar,
    w0: Scalar,
    w1: Scalar,
    w2: Scalar,
    w3: Scalar,
) -> Scalar:
    a, _ = _row(flat, start, w0, w1, w2, w3)
    b, upper = _row(flat, start + stride, w0, w1, w2, w3)
    c, lower = _row(flat, start + 2 * stride, w0, w1, w2, w3)
    d, _ = _row(flat, start + 3 * stride, w0, w1, w2, w3)
    # In linear light the filter's negative lobes would draw a black ring around a highlight.
    darkest = min(upper, lower)
    return max(v0 * a + v1 * b + v2 * c + v3 * d, darkest - 0.25 * abs(darkest))


@kernel
def _add_warped(
    y: int,
    x: int,
    flat: Grid,
    width: int,
    height: int,
    rows: Grid,
    weights: Grid,
    packed: Grid,
    factor: float,
    place: Grid,
    sums: Grid,
) -> None:
    here_y, here_x = place[0] + float32(y), place[1] + float32(x)
    weight = between_rows(weights, 0, (here_y + 0.5) / factor - 0.5, x)
    if weight > 0.0:
        row = (here_y + 0.5) / (factor * float32(CELL))
        from_x = here_x + factor * between_rows(rows, 0, row, x)
        from_y = here_y + factor * between_rows(rows, 1, row, x)
        if is_clear(packed, (from_y + 0.5) / factor - 0.5, (from_x + 0.5) / factor - 0.5):
            red, green, blue = _cubic(
                flat,
                width,
                clamp(from_y - place[2], float32(1.0), float32(height) - 2.001),
                clamp(from_x - place[3], float32(1.0), float32(width) - 2.001),
            )
            to_y, to_x = uint64(y + int32(place[4])), uint64(x + int32(place[5]))
            sums[to_y, to_x, 0] += weight * red * between_rows(rows, 2, row, x)
            sums[to_y, to_x, 1] += weight * green * between_rows(rows, 3, row, x)
            sums[to_y, to_x, 2] += weight * blue * between_rows(rows, 4, row, x)
            sums[to_y, to_x, 3] += weight


def add_warped(
    sums: Floats,
    sums_corner: tuple[int, int],
    part: tuple[slice, slice],
    pixels: Floats,
    pixels_corner: tuple[int, int],
    lit_mesh: Floats,
    weight: Floats,
    packed: Packed,
    factor: int,
) -> None:
    """Adds a source's weighted colour and its weight to `part` of `sums`, shaped (h, w, 4).

    `lit_mesh` is a mesh and then three planes of gain. It and `weight` are at the resolution of the
    proxy, which is `factor` times smaller. Corners are (y, x) at full resolution: that of `sums`
    in the mesh's picture, and that of `pixels` in the source, whose proxy is `packed`.
    """
    top, left = sums_corner[0] + part[0].start, sums_corner[1] + part[1].start
    shape = sums[part].shape[:2]
    rows = expand_rows(lit_mesh, shape[1], CELL * factor, left)
    weights = stretch_rows(weight[None], shape[1], 1 / factor, (left + 0.5) / factor - 0.5)
    place = np.array([top, left, *pixels_corner, part[0].start, part[1].start], float32)
    height, width, _ = pixels.shape
    flat = pixels.reshape(-1)
    _add_warped(shape, flat, width, height, rows, weights, packed, float(factor), place, sums)


@helper
def _finished(
    sums: Grid, rows: Grid, y: int, x: int, row: Scalar, channel: int, exposure: float
) -> Scalar:
    value = between_rows(rows, 4 + channel, row, x)
    if sums[y, x, 3] > 0.0:
        sharp = encoded(sums[y, x, channel] / sums[y, x, 3], exposure)
        value = sharp * between_rows(rows, 3, row, x) + between_rows(rows, channel, row, x)
    return decoded(value, exposure)


@kernel
def _finish(
    y: int,
    x: int,
    sums: Grid,
    wanted: Grid,
    rows: Grid,
    start: float,
    step: float,
    exposure: float,
    out: Grid,
) -> None:
    if wanted[y, x]:
        row = start + float32(y) * step
        for channel in range(3):
            out[y, x, channel] = _finished(sums, rows, y, x, row, channel, exposure)


def finish(
    sums: Floats,
    sums_corner: tuple[int, int],
    wanted: Grid,
    fields: Floats,
    factor: int,
    exposure: float,
) -> Floats:
    """Linear colour from the sums, where it is wanted, corrected by seven planes of the proxy.

    They are, on the analysis curve: an offset, the share of the sums that is kept, and a whole
    picture for pixels that no source reached.
    """
    top, left = ((corner + 0.5) / factor - 0.5 for corner in sums_corner)
    rows = stretch_rows(fields, wanted.shape[1], 1 / factor, left)
    out = np.zeros((*wanted.shape, 3), float32)
    wanted = np.ascontiguousarray(wanted)
    _finish(wanted.shape, sums, wanted, rows, top, 1 / factor, float(exposure), out)
    return out
