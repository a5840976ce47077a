"""The full-resolution mesh warp: each source is sampled once, with a cubic filter."""

import numpy as np
from numpy import float32, floor, int32, uint64

from cleanplate.kernels.arrays import contiguous, on_gpu, upload, zeros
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

Sample = tuple[Lanes, Lanes, Lanes, Scalar]
"""Taps down, taps across, three weighted gains and the weight, and where the pixels start."""

_PLANNED_PIXELS = 30_000
"""At a time, so that the plan stays in the processor's cache."""


@helper
def _taps(t: Scalar) -> Lanes:
    u = 1.0 - t
    first, last = SHARPNESS * t * u * u, SHARPNESS * u * t * t
    second = ((SHARPNESS + 2.0) * t - (SHARPNESS + 3.0)) * t * t + 1.0
    return first, second, 1.0 - first - second - last, last


@helper
def _sample(y: int, x: int, place: Grid, rows: Grid, weights: Grid, packed: Grid) -> Sample:
    top, left, from_top, from_left = place[0], place[1], place[2], place[3]
    first, factor, height, width = place[4], place[5], place[6], place[7]
    here_y, here_x, step = top + float32(y), left + float32(x), 1.0 / factor
    row = (here_y + 0.5) * step / float32(CELL)
    from_x = here_x + factor * between_rows(rows, 0, row, x)
    from_y = here_y + factor * between_rows(rows, 1, row, x)
    weight = between_rows(weights, 0, (here_y + 0.5) * step - 0.5 - first, x)
    clear = is_clear(packed, (from_y + 0.5) * step - 0.5, (from_x + 0.5) * step - 0.5)
    gains = (
        weight * between_rows(rows, 2, row, x),
        weight * between_rows(rows, 3, row, x),
        weight * between_rows(rows, 4, row, x),
        weight if clear else float32(0.0),
    )
    from_y = clamp(from_y - from_top, float32(1.0), height - 2.001)
    # One more to the right, since the last pixel's lanes reach into the next.
    from_x = clamp(from_x - from_left, float32(1.0), width - 3.001)
    upper, leftmost = floor(from_y), floor(from_x)
    start = ((int32(upper) - 1) * int32(width) + int32(leftmost) - 1) * 3
    return _taps(from_y - upper), _taps(from_x - leftmost), gains, start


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


@helper
def _add_sample(flat: Grid, stride: int, sample: Sample, sums: Grid, y: int, x: Scalar) -> None:
    down, across, gains, start = sample
    a, _ = _row(flat, start, across)
    b, upper = _row(flat, start + stride, across)
    c, lower = _row(flat, start + 2 * stride, across)
    d, _ = _row(flat, start + 3 * stride, across)
    colour, darkest = _filtered(a, b, c, d, down), lesser(upper, lower)
    sums[y, x, 0] += gains[0] * _unringed(colour[0], darkest[0])
    sums[y, x, 1] += gains[1] * _unringed(colour[1], darkest[1])
    sums[y, x, 2] += gains[2] * _unringed(colour[2], darkest[2])
    sums[y, x, 3] += gains[3]


@kernel
def _plan(
    y: int, x: int, place: Grid, rows: Grid, weights: Grid, packed: Grid, plan: Grid, starts: Grid
) -> None:
    """Apart from `_add_planned`, and free of branches, so that a CPU vectorises it."""
    down, across, gains, start = _sample(y, x, place, rows, weights, packed)
    plan[y, 0, x], plan[y, 1, x], plan[y, 2, x], plan[y, 3, x] = down
    plan[y, 4, x], plan[y, 5, x], plan[y, 6, x], plan[y, 7, x] = across
    plan[y, 8, x], plan[y, 9, x], plan[y, 10, x], plan[y, 11, x] = gains
    starts[y, x] = start


@helper
def _planned(plan: Grid, y: int, first: int, x: int) -> Lanes:
    return plan[y, first, x], plan[y, first + 1, x], plan[y, first + 2, x], plan[y, first + 3, x]


@kernel
def _add_planned(
    y: int, x: int, flat: Grid, stride: int, plan: Grid, starts: Grid, left: int, sums: Grid
) -> None:
    if plan[y, 11, x] > 0.0:
        down, across = _planned(plan, y, 0, x), _planned(plan, y, 4, x)
        sample = down, across, _planned(plan, y, 8, x), starts[y, x]
        _add_sample(flat, stride, sample, sums, y, uint64(x + left))


@kernel
def _add_at_once(
    y: int,
    x: int,
    place: Grid,
    rows: Grid,
    weights: Grid,
    packed: Grid,
    flat: Grid,
    stride: int,
    left: int,
    sums: Grid,
) -> None:
    """For a GPU, where a plan would be most of the memory traffic."""
    sample = _sample(y, x, place, rows, weights, packed)
    if sample[2][3] > 0.0:
        _add_sample(flat, stride, sample, sums, y, x + left)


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
    source = contiguous(pixels).reshape(-1), 3 * pixels.shape[1]

    def place(y: int) -> Floats:
        return np.array([top + y, left, *pixels_corner, first, factor, *pixels.shape[:2]], float32)

    if on_gpu(sums):
        located = upload(place(0)), rows, weights, packed
        _add_at_once((height, width), *located, *source, part[1].start, sums[part[0]])
        return
    step = max(_PLANNED_PIXELS // width, 1)

    def add_band(y: int) -> None:
        band = sums[part[0]][y : y + step]
        shape = len(band), width
        plan, starts = np.empty((len(band), 12, width), float32), np.empty(shape, int32)
        _plan(shape, place(y), rows, weights, packed, plan, starts)
        _add_planned(shape, *source, plan, starts, part[1].start, band)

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
    out = zeros((*wanted.shape, 3), sums)
    wanted = contiguous(wanted)
    _finish(wanted.shape, sums, wanted, rows, top, 1 / factor, float(exposure), out)
    return out
