"""Filters on stacks of planes, shaped (planes, height, width)."""

from functools import cache

import numpy as np
from numpy import float32, uint64

from cleanplate.kernels.arrays import contiguous, empty, replayed
from cleanplate.kernels.kernel import Floats, Grid, Scalar, helper, kernel
from cleanplate.kernels.sampling import between, mix


@kernel
def _halve_down(plane: int, y: int, x: int, planes: Grid, out: Grid) -> None:
    last = planes.shape[1] - 1
    outer = planes[plane, max(2 * y - 1, 0), x] + planes[plane, min(2 * y + 2, last), x]
    inner = planes[plane, 2 * y, x] + planes[plane, min(2 * y + 1, last), x]
    out[plane, y, x + 1] = 0.125 * outer + 0.375 * inner


@kernel
def _halve_across(plane: int, y: int, x: int, padded: Grid, out: Grid) -> None:
    outer = padded[plane, y, uint64(2 * x)] + padded[plane, y, uint64(2 * x + 3)]
    inner = padded[plane, y, uint64(2 * x + 1)] + padded[plane, y, uint64(2 * x + 2)]
    out[plane, y, x] = 0.125 * outer + 0.375 * inner


def halve(planes: Floats, times: int = 1) -> Floats:
    for _ in range(times):
        count, height, width = planes.shape
        padded = empty((count, (height + 1) // 2, width + 3), planes)
        _halve_down((*padded.shape[:2], width), contiguous(planes), padded)
        padded[..., 0], padded[..., -2:] = padded[..., 1], padded[..., -3:-2]
        planes = empty((*padded.shape[:2], (width + 1) // 2), padded)
        _halve_across(planes.shape, padded, planes)
    return planes


@kernel
def _stretch_across(
    plane: int, y: int, x: int, planes: Grid, start: float, step: float, out: Grid
) -> None:
    left, right, share = between(start + float32(x) * step, planes.shape[2])
    out[plane, y, x] = mix(planes[plane, y, left], planes[plane, y, right], share)


def stretch_rows(planes: Floats, width: int, step: float, start: float) -> Floats:
    """The first half of a bilinear resampling. `between_rows` does the rest without gathering."""
    out = empty((*planes.shape[:2], width), planes)
    _stretch_across(out.shape, contiguous(planes), float(start), float(step), out)
    return out


@helper
def between_rows(rows: Grid, plane: int, row: Scalar, x: Scalar) -> Scalar:
    top, bottom, share = between(row, rows.shape[1])
    return mix(rows[plane, top, uint64(x)], rows[plane, bottom, uint64(x)], share)


@kernel
def _stretch_down(
    plane: int, y: int, x: int, rows: Grid, start: float, step: float, out: Grid
) -> None:
    out[plane, y, x] = between_rows(rows, plane, start + float32(y) * step, x)


def resample(
    planes: Floats, shape: tuple[int, ...], step: float, top: float = 0, left: float = 0
) -> Floats:
    """Bilinear samples, `step` elements apart, starting at (top, left)."""
    out = empty((len(planes), *shape[-2:]), planes)
    rows = stretch_rows(planes, shape[-1], step, left)
    _stretch_down(out.shape, rows, float(top), float(step), out)
    return out


def enlarge(planes: Floats, shape: tuple[int, ...], factor: int) -> Floats:
    start = 0.5 / factor - 0.5
    return resample(planes, shape, 1 / factor, start, start)


@cache
def _gaussian(sigma: float) -> Floats:
    taps = np.exp(-0.5 * (np.arange(-3, 4) / sigma) ** 2)
    return (taps / taps.sum()).astype(float32)


@kernel
def _blur_down(plane: int, y: int, x: int, planes: Grid, taps: Grid, out: Grid) -> None:
    total = 0.0
    for tap in range(7):
        row = uint64(min(max(y + tap - 3, 0), planes.shape[1] - 1))
        total += taps[tap] * planes[plane, row, x]
    out[plane, y, x + 3] = total


@kernel
def _blur_across(plane: int, y: int, x: int, padded: Grid, taps: Grid, out: Grid) -> None:
    total = 0.0
    for tap in range(7):
        total += taps[tap] * padded[plane, y, x + tap]
    out[plane, y, x] = total


def blur(planes: Floats, sigma: float) -> Floats:
    """Gaussian, with the edges held. Wide blurs run at a lower resolution."""
    if sigma > 1.6:
        # Halving and enlarging add a variance of 1.5 pixels squared between them.
        return enlarge(blur(halve(planes), (sigma**2 - 1.5) ** 0.5 / 2), planes.shape, 2)
    count, height, width = planes.shape
    padded, out = empty((count, height, width + 6), planes), empty(planes.shape, planes)
    _blur_down(planes.shape, contiguous(planes), _gaussian(sigma), padded)
    padded[..., :3], padded[..., -3:] = padded[..., 3:4], padded[..., -4:-3]
    _blur_across(planes.shape, padded, _gaussian(sigma), out)
    return out


@kernel
def _pull(plane: int, y: int, x: int, sums: Grid, coarse: Grid, firmness: float, out: Grid) -> None:
    weight = sums[out.shape[0], y, x]
    trust = min(weight * firmness, 1.0)
    guess = between_rows(coarse, plane, 0.5 * float32(y) - 0.25, x)
    out[plane, y, x] = sums[plane, y, x] * (trust / max(weight, 1e-20)) + guess * (1.0 - trust)


@replayed
def spread_sums(sums: Floats, firmness: float = 1.0) -> Floats:
    """Push-pull interpolation of weighted values, whose weight is the last plane.

    Weights of 1 / `firmness` and over keep their value.
    """
    if max(sums.shape[1:]) <= 3:
        total = sums.sum(axis=(1, 2), keepdims=True)
        coarse: Floats = total[:-1] / np.maximum(total[-1], 1e-20)
    else:
        coarse = spread_sums(halve(sums), firmness * 2)
    out = empty((len(sums) - 1, *sums.shape[1:]), sums)
    rows = stretch_rows(coarse, out.shape[2], 0.5, -0.25)
    _pull(out.shape, sums, rows, float(firmness), out)
    return out


def weighted(values: Floats, weight: Floats) -> Floats:
    """The values times their weight, and then the weight."""
    sums = empty((len(values) + 1, *weight.shape), values)
    np.multiply(values, weight, out=sums[:-1])
    sums[-1] = weight
    return sums


def spread(values: Floats, weight: Floats, firmness: float = 1.0) -> Floats:
    """Interpolates the values smoothly into where their weight is low."""
    return spread_sums(weighted(values, weight), firmness)
