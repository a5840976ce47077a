"""Anti-aliased strokes and polygons. Points are (n, 2) in pixels, with centres at +0.5."""

import math
from collections.abc import Iterator

import numpy as np

from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.region import EMPTY, Region
from cleanplate.kernels.kernel import Floats

_PIECE = 64
"""A long line is drawn in pieces of this length, so that its cost follows its area."""
_CURVE_STEPS = 32
_FINE = 32
"""An ellipse is measured to this fraction of a pixel."""


def strokes(starts: np.ndarray, ends: np.ndarray, radii: np.ndarray, window: Region) -> Matte:
    """Lines with round ends. One of no length is a disc."""
    region = _bounds(np.concatenate([starts, ends]), radii.max(initial=0)) & window
    alpha = np.zeros(region.shape, np.float32)
    for start, end, radius in zip(starts, ends, radii, strict=True):
        for place, distance in _distances(start, end, radius, region):
            # What a pixel shares with the line, even one that is thinner than the pixel.
            shared = np.minimum(radius - distance, 0.5) + np.minimum(radius + distance, 0.5)
            np.maximum(alpha[place], shared, out=alpha[place])
    return Matte.from_array(alpha, region, window)


def polygon(points: np.ndarray, window: Region) -> Matte:
    """Filled by the even-odd rule."""
    region = _bounds(points, 0) & window
    crossings = np.zeros((region.height, region.width + 1), np.uint8)
    nearest = np.full(region.shape, 0.5, np.float32)
    heights = np.arange(region.top, region.bottom) + 0.5
    for start, end in zip(points, np.roll(points, -1, axis=0), strict=True):
        (rows,) = ((heights < start[1]) != (heights < end[1])).nonzero()
        across = start[0] + (end[0] - start[0]) * ((heights[rows] - start[1]) / (end[1] - start[1]))
        columns = np.clip(np.ceil(across - 0.5 - region.left), 0, region.width).astype(int)
        crossings[rows, columns] ^= 1
        for place, distance in _distances(start, end, 0, region):
            np.minimum(nearest[place], distance, out=nearest[place])
    inside = np.bitwise_xor.accumulate(crossings, axis=1)[:, :-1]
    return Matte.from_array(0.5 + np.where(inside, nearest, -nearest), region, window)


def ellipse(corners: np.ndarray, window: Region) -> Matte:
    """Within two opposite corners."""
    region, middle = _bounds(corners, 0) & window, corners.mean(axis=0)
    across, down = np.maximum(np.abs(corners[1] - middle), 1e-9)
    lines = np.arange(region.height * _FINE)
    y = (region.top + (lines + 0.5) / _FINE - middle[1]) / down
    half = across * np.sqrt(np.maximum(1 - y * y, 0))
    # Each line's two ends are marked, and summed along the row: in integers, so that they cancel.
    steps = np.zeros((region.height, region.width + 2), np.int32)
    for side in (1, -1):
        end = np.clip(middle[0] - side * half - region.left, 0, region.width)
        column, part = np.divmod(np.rint(end * _FINE).astype(np.int32), _FINE)
        np.add.at(steps, (lines // _FINE, column), side * (_FINE - part))
        np.add.at(steps, (lines // _FINE, column + 1), side * part)
    covered = steps.cumsum(axis=1, dtype=np.int32)[:, :-2]
    return Matte.from_array(covered.astype(np.float32) / _FINE**2, region, window)


def curve_through(points: np.ndarray) -> np.ndarray:
    """Points along a smooth curve. Tangents follow the chords' lengths, so it does not loop."""
    points = points[np.r_[True, np.diff(points, axis=0).any(axis=1)]]
    if len(points) < 3:
        return points[[0, -1]]
    chords = np.hypot(*np.diff(points, axis=0).T)
    tangents = np.gradient(points, np.r_[0, chords.cumsum()], axis=0, edge_order=2)
    t = np.linspace(0, 1, _CURVE_STEPS, endpoint=False)[:, None, None]
    leaving, arriving = tangents[:-1] * chords[:, None], tangents[1:] * chords[:, None]
    eased = points[:-1] + np.diff(points, axis=0) * t * t * (3 - 2 * t)
    spans = eased + t * (1 - t) * (leaving * (1 - t) - arriving * t)
    return np.concatenate([spans.transpose(1, 0, 2).reshape(-1, 2), points[-1:]])


def _bounds(points: np.ndarray, reach: float) -> Region:
    if not len(points):
        return EMPTY
    first, last = np.floor(points.min(axis=0) - reach - 1), np.ceil(points.max(axis=0) + reach + 1)
    return Region(*map(int, first), *map(int, last))


def _distances(
    start: np.ndarray, end: np.ndarray, reach: float, region: Region
) -> Iterator[tuple[tuple[slice, slice], Floats]]:
    """The places in the region that are within reach of a line, with their distances from it."""
    along = end - start
    joints = np.linspace(start, end, math.ceil(np.hypot(*along) / max(_PIECE, 2 * reach)) + 2)
    for index in range(len(joints) - 1):
        if near := _bounds(joints[index : index + 2], reach) & region:
            x = np.arange(near.left, near.right) + 0.5 - start[0]
            y = np.arange(near.top, near.bottom)[:, None] + 0.5 - start[1]
            share = np.clip((x * along[0] + y * along[1]) / max(along @ along, 1e-12), 0, 1)
            distance = np.hypot(x - share * along[0], y - share * along[1])
            yield near.within(region), distance.astype(np.float32)
