"""How often each colour occurs on the object and around it, in each part of its window."""

import math

import cv2
import numpy as np

from cleanplate.kernels.kernel import Floats

_LEVELS = (12, 14, 14)
"""Of brightness and two colour differences."""
_COLOURS = math.prod(_LEVELS)
_PARTS = 4
"""Along each side of the window."""
_AXES = np.array([[0.3, 0.55, 0.15], [0.7, -0.55, -0.15], [-0.3, -0.55, 0.85]], np.float32)
_BOLDNESS = 2.4
"""Favours the object, which has less of its window than the background has."""
_RARE = 2e-6
"""A colour that is less common than this, inside and out, is no evidence."""


def colour_bins(picture: Floats) -> np.ndarray:
    luma, *chroma = cv2.split(cv2.transform(picture, _AXES))
    bins = np.minimum((luma * _LEVELS[0]).astype(np.int32), _LEVELS[0] - 1)
    for difference, count in zip(chroma, _LEVELS[1:], strict=True):
        # Most colours are near grey, so the bins are narrowest there.
        level = 0.5 + 0.6 * difference / (np.abs(difference) + 0.1)
        bins = bins * count + np.clip((level * count).astype(np.int32), 0, count - 1)
    return np.asarray(bins)


def palette(bins: np.ndarray, weights: np.ndarray | None = None) -> Floats:
    """The share of each colour."""
    counts = np.bincount(bins.ravel(), None if weights is None else weights.ravel(), _COLOURS)
    return _smoothed((counts / max(counts.sum(), 1e-6)).astype(np.float32))


def likeness(one: Floats, other: Floats) -> float:
    """Of two palettes, from 0 to 1."""
    return float(np.sqrt(one * other).sum())


def census(bins: np.ndarray, inside: Floats, outside: Floats) -> Floats:
    """(2, parts, colours). All of it sums to about 1."""
    rows, columns = (np.arange(n) * _PARTS // n for n in bins.shape)
    index = ((rows[:, None] * _PARTS + columns) * _COLOURS + bins).ravel()
    counts = [np.bincount(index, w.ravel(), _PARTS**2 * _COLOURS) for w in (inside, outside)]
    return (np.stack(counts) / bins.size).astype(np.float32).reshape(2, -1, _COLOURS)


def odds(counts: Floats, bins: np.ndarray) -> Floats:
    """The log of the odds that each pixel is the object's, by a census."""
    beside, parts = _spread(_PARTS, 0.3), _smoothed(counts).reshape(2, _PARTS, _PARTS, -1)
    # An axis at a time: one large product would wake BLAS's threads, which spin between frames.
    near = beside @ (beside @ parts).swapaxes(1, 2)
    inside, outside = near.swapaxes(1, 2) + 0.2 * parts.mean(axis=(1, 2), keepdims=True)
    table = np.log((_BOLDNESS * inside + _RARE) / (outside + _RARE)).ravel()
    # Each pixel reads between the four parts around it.
    (top, down), (left, across) = (
        np.divmod(np.clip((np.arange(n) + 0.5) * _PARTS / n - 0.5, 0, _PARTS - 1.001), 1)
        for n in bins.shape
    )
    index = (top[:, None] * _PARTS + left).astype(np.int32) * _COLOURS + bins
    down, across = down.astype(np.float32)[:, None], across.astype(np.float32)
    upper, lower = (
        table[row:].take(index) * (1 - across) + table[row + _COLOURS :].take(index) * across
        for row in (0, _PARTS * _COLOURS)
    )
    return np.asarray(upper + (lower - upper) * down)


def _smoothed(counts: Floats) -> Floats:
    first, second, third = (_spread(n, 0.2) for n in _LEVELS)
    planes = second @ counts.reshape(-1, *_LEVELS) @ third.T
    return (first @ planes.reshape(-1, _LEVELS[0], _COLOURS // _LEVELS[0])).reshape(counts.shape)


def _spread(size: int, share: float) -> Floats:
    """A blur along one axis, which gives each neighbour so much of a bin's own weight."""
    distances = np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
    matrix = np.where(distances < 4, share ** np.square(distances), 0)
    return np.asarray(matrix / matrix.sum(axis=0), np.float32)
