"""Joins the fill of a wire to the pixels on either side of it.

A wire is thinner than a pixel of the proxy, where every other decision is made, and the picture
beside it says more about what it hides than a source that is slightly out of line.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cleanplate.engine.contract.context import Context
from cleanplate.engine.values.fill import Fill
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.matte import Matte
from cleanplate.kernels.curve import decode, encode
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.lens_blur import DIRECTIONS
from cleanplate.kernels.proxy import Flags
from cleanplate.nodes.analysis.proxy import hidden_pixels

Indices = NDArray[np.intp]

_THICK = 9
"""A hole is thin where no square of this side fits in it."""
_LEAST_LENGTH = 0.25
"""The share of the frame that a thin part of a larger hole must span to count as a wire."""
_SIDE = 2
"""Pixels on each side of a wire from which it is bridged."""
_FURTHEST = 16
_CELL = 24
"""The side of the squares over which the fill is compared with the plate."""


@dataclass(frozen=True, eq=False)
class Wires:
    hole: Matte
    """The hole and the wires' sides, which are filled too, to learn how well the fill fits."""
    alpha: Floats
    """The true hole's, over the same region."""
    thin: Flags

    @classmethod
    def find(cls, hole: Matte, plate: Image) -> "Wires | None":
        import cv2

        region = hole.region.grown(_SIDE) & plate.data_window
        alpha = hole.over(region)
        marks = (alpha > 0).view(np.uint8)
        square = np.ones((_THICK, _THICK), np.uint8)
        if (core := cv2.erode(marks, square, borderValue=0)).any():
            marks = marks & ~cv2.dilate(core, square, iterations=2)
            length = _LEAST_LENGTH * max(plate.display_window.shape)
            if np.count_nonzero(marks) < length:
                return None
            _, labels, boxes, _ = cv2.connectedComponentsWithStats(marks)
            long = boxes[:, 2:4].max(axis=1) >= length
            if not long[1:].any():
                return None
            marks &= long[labels]
        sides = cv2.dilate(marks, np.ones((2 * _SIDE + 1,) * 2, np.uint8))
        wider = Matte(region, np.maximum(alpha, sides), hole.display_window)
        return cls(wider, alpha, marks.view(np.bool_))

    def join(self, ctx: Context, fill: Fill, exposure: float) -> None:
        """Bridges each wire from its sides, in place. The fill adds the detail it gets right."""
        known = (self.hole.alpha > 0) & (self.alpha == 0)
        known &= ~hidden_pixels(ctx, fill.plate, fill.region)
        pixels = np.flatnonzero(self.thin)
        sides, shares, lengths = _crossings(pixels, known)
        plate = fill.plate.linear(fill.region).reshape(-1, 3)[sides]
        usable = np.isfinite(lengths) & np.isfinite(plate).all(axis=(1, 3))
        bridged = usable.any(axis=0)
        if not bridged.any():
            return
        pixels, usable = pixels[bridged], usable[:, bridged]
        sides, shares, lengths = sides[..., bridged], shares[:, bridged], lengths[:, bridged]
        colour = fill.colour.reshape(-1, 3)
        real, filled = (
            encode(np.where(usable[:, None, :, None], values, np.float32(0)), exposure)
            for values in (plate[:, :, bridged], colour[sides])
        )
        # The shortest crossing with the least change runs along the picture's own lines.
        change = np.abs(real[:, 1] - real[:, 2]).mean(axis=2) + 0.02
        weights = np.where(usable, (lengths * change) ** -2, 0)
        weights /= weights.sum(axis=0)

        trust = _agreement(real, filled, weights, pixels, known.shape)
        trust *= 1 - fill.unseen.ravel()[pixels]
        # A wider bridge would show as a soft band, so it keeps some texture, right or not.
        trust = np.maximum(trust, np.clip(lengths.min(axis=0) / 6 - 1, 0, 1))
        own, smooth = encode(colour[pixels], exposure), _bridge(real, shares, weights)
        joined = smooth + trust[:, None] * (own - _bridge(filled, shares, weights))
        floor = np.minimum(np.minimum(own, smooth), 0)
        fill.colour[np.divmod(pixels, fill.region.width)] = decode(
            np.maximum(joined, floor), exposure
        )


def _crossings(pixels: Indices, known: Flags) -> tuple[Indices, Floats, Floats]:
    """For each direction and pixel: the four known pixels in line with it, two on each side; how
    far it lies from the second to the third; and their distance, infinite if a side has none."""
    padded = np.pad(known, _FURTHEST + 1)
    width, stride = known.shape[1], padded.shape[1]
    rows, columns = np.divmod(pixels, width)
    start = (rows + _FURTHEST + 1) * stride + columns + _FURTHEST + 1
    steps, each = np.arange(1, _FURTHEST + 2)[:, None], np.arange(len(pixels))
    sides = np.empty((len(DIRECTIONS), 4, len(pixels)), np.intp)
    shares, lengths = np.empty((2, len(DIRECTIONS), len(pixels)), np.float32)
    for line, (down, across) in enumerate(DIRECTIONS):
        distances, reached = [], np.ones(len(pixels), np.bool_)
        for sign, near, far in ((-1, 1, 0), (1, 2, 3)):
            seen = padded.ravel()[start + sign * (down * stride + across) * steps]
            first = seen[:-1].argmax(axis=0)
            reached &= seen[first, each]
            distances.append(first + 1)
            step = sign * (down * width + across) * reached
            sides[line, near] = pixels + step * (first + 1)
            sides[line, far] = sides[line, near] + step * seen[first + 1, each]
        span = distances[0] + distances[1]
        shares[line] = distances[0] / span
        lengths[line] = np.where(reached, span * np.hypot(down, across), np.inf)
    return sides, shares, lengths


def _bridge(sides: Floats, shares: Floats, weights: Floats) -> Floats:
    """Cubics across the wire, held within the range of their sides so that none rings."""
    before, first, second, after = sides.transpose(1, 0, 2, 3)
    share, rise = shares[..., None], second - first
    bend = (1 - share) * (2 * (first - before) - rise / 2) + share * (
        2 * (second - after) + rise / 2
    )
    curves = np.clip(
        first + share * (rise + (1 - share) * bend), sides.min(axis=1), sides.max(axis=1)
    )
    bridge: Floats = (curves * weights[..., None]).sum(axis=0)
    return bridge


def _agreement(
    real: Floats, filled: Floats, weights: Floats, pixels: Indices, shape: tuple[int, ...]
) -> Floats:
    """0..1: how much of the fill's finest detail beside the wire is the plate's too."""
    ours, theirs = (sides[:, [1, 2]] - sides[:, [0, 3]] for sides in (real, filled))
    rows, columns = np.divmod(pixels, shape[1])
    cells = rows // _CELL * shape[1] + columns // _CELL
    _, cells = np.unique(cells, return_inverse=True)
    shared, total = (
        np.bincount(cells, ((one * theirs).sum(axis=(1, 3)) * weights).sum(axis=0))
        for one in (ours, theirs)
    )
    return np.clip(shared / (total + 1e-12), 0, 1).astype(np.float32)[cells]
