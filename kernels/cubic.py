"""The full-resolution mesh warp: each source is sampled once, with a cubic filter."""

import numpy as np
from numpy import float32, floor, int32, uint64

from cleanplate.kernels.curve import decoded, encoded
from cleanplate.kernels.kernel import Floats, Grid, Scalar, helper, kernel
from cleanplate.kernels.lanes import Lanes, lanes_at, lesser, plus_scaled
from cleanplate.kernels.mesh import CELL, expand_rows
from cleanplate.kernels.planes import between_rows, stretch_rows
from cleanplate.kernels.proxy import Packed, is_clear
from cleanplate.kernels.sampling import clamp
from cleanplate.kernels.threads import share

SHARPNESS = -0.75
"""Keys' parameter. This one keeps more fine detail than Catmull-Rom's -0.5."""

_GAINS, _WEIGHT = 8, 11
"""A plan holds four taps down, four across, three weighted gains and the weight."""
_PLANNED_PIXELS = 30_000
"""At a time, so that the plan stays in the processor's cache."""


@helper
def _taps(t: Scalar) -> Lanes:
    u = 1.0 - t
    first, last = SHARPNESS * t * u * u, SHARPNESS * u * t * t
    second = ((SHARPNESS + 2.0) * t - (SHARPNESS + 3.0)) * t * t + 1.0
    return first, second, 1.0 - first - second - last, last


@kernel
def _locate(
    y: int,
    x: int,
    width: int,
    height: int,
    rows: Grid,
    weights: Grid,
    packed: Grid,
    factor: float,
    place: Grid,
    plan: Grid,
    starts: Grid,
) -> None:
    """Apart from `_add`, and free of branches, so that it is vectorised."""
    here_y, here_x, step = place[0] + float32(y), place[1] + float32(x), 1.0 / factor
    row = (here_y + 0.5) * step / float32(CELL)
    from_x = here_x + factor * between_rows(rows, 0, row, x)
    from_y = here_y + factor * between_rows(rows, 1, row, x)
    weight = between_rows(weights, 0, (here_y + 0.5) * step - 0.5 - place[4], x)
    clear = is_clear(packed, (from_y + 0.5) * step - 0.5, (from_x + 0.5) * step - 0.5)
    plan[y, _WEIGHT, x] = weight if clear else 0.0
    plan[y, _GAINS, x] = weight * between_rows(rows, 2, row, x)
    plan[y, _GAINS + 1, x] = weight * between_rows(rows, 3, row, x)
    plan[y, _GAINS + 2, x] = weight * between_rows(rows, 4, row, x)
    from_y = clamp(from_y - place[2], float32(1.0), float32(height) - 2.001)
    # One more to the right, since the last pixel's lanes reach into the next.
    from_x = clamp(from_x - place[3], float32(1.0), float32(width) - 3.001)
    top, left = floor(from_y), floor(from_x)
    plan[y, 0, x], plan[y, 1, x], plan[y, 2, x], plan[y, 3, x] = _taps(from_y - top)
    plan[y, 4, x], plan[y, 5, x], plan[y, 6, x], plan[y, 7, x] = _taps(from_x - left)
    starts[y, x] = ((int32(top) - 1) * width + int32(left) - 1) * 3


@helper
def _filtered(a: Lanes, b: Lanes, c: Lanes, d: Lanes, taps: Lanes) -> Lanes:
    zero = float32(0.0)
    outer = plus_scaled(plus_scaled((zero, zero, zero, zero), a, taps[0]), d, taps[3])
    return plus_scaled(plus_scaled(outer, b, taps[1]), c, taps[2])


@helper
def _row(flat: Grid, start: Scalar, taps: Lanes) -> tuple[Lanes, Lanes]:
    """Four pixels in a row, filtered, and the lesser of the middle two."""
    b, c = lanes_at(flat, start + 3), lanes_at(flat, start + 6)
    return _filtered(lanes_at(flat, start), b, c, lanes_at(flat, start + 9), taps), lesser(b, c)


@helper
def _unringed(value: Scalar, darkest: Scalar) -> Scalar:
    """In linear light the filter's negative lobes would draw a black ring around a highlight."""
    return max(value, darkest - 0.25 * abs(darkest))


@kernel
def _add(
    y: int, x: int, flat: Grid, stride: int, plan: Grid, starts: Grid, left: int, sums: Grid
) -> None:
    if plan[y, _WEIGHT, x] > 0.0:
        down = plan[y, 0, x], plan[y, 1, x], plan[y, 2, x], plan[y, 3, x]
        across = plan[y, 4, x], plan[y, 5, x], plan[y, 6, x], plan[y, 7, x]
        a, _ = _row(flat, starts[y, x], across)
        b, upper = _row(flat, starts[y, x] + stride, across)
        c, lower = _row(flat, starts[y, x] + 2 * stride, across)
        d, _ = _row(flat, starts[y, x] + 3 * stride, across)
        colour, darkest = _filtered(a, b, c, d, down), lesser(upper, lower)
        to = uint64(x + left)
        sums[y, to, 0] += plan[y, _GAINS, x] * _unringed(colour[0], darkest[0])
        sums[y, to, 1] += plan[y, _GAINS + 1, x] * _unringed(colour[1], darkest[1])
        sums[y, to, 2] += plan[y, _GAINS + 2, x] * _unringed(colour[2], darkest[2])
        sums[y, to, 3] += plan[y, _WEIGHT, x]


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
    height, width, _ = sums[part].shape
    rows = expand_rows(lit_mesh, width, CELL * factor, left)
    first = max(top // factor - 1, 0)
    needed = weight[None, first : (top + height) // factor + 2]
    weights = stretch_rows(needed, width, 1 / factor, (left + 0.5) / factor - 0.5)
    flat, step = pixels.reshape(-1), max(_PLANNED_PIXELS // width, 1)
    source = pixels.shape[1], pixels.shape[0], rows, weights, packed, float(factor)

    def add_band(y: int) -> None:
        band = sums[part[0]][y : y + step]
        shape, place = (len(band), width), np.array([top + y, left, *pixels_corner, first], float32)
        plan, starts = np.empty((len(band), _WEIGHT + 1, width), float32), np.empty(shape, int32)
        _locate(shape, *source, place, plan, starts)
        _add(shape, flat, 3 * pixels.shape[1], plan, starts, part[1].start, band)

    share(add_band, range(0, height, step))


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
