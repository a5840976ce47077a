"""Looks over the whole frame for an object that the track has lost."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from cleanplate.engine.values.region import Region
from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.mask_tracker.flow.colours import colour_bins, likeness, palette
from cleanplate.nodes.mask_tracker.guided import GuidedFilter
from cleanplate.nodes.mask_tracker.sighting import Sighting, logits_of
from cleanplate.nodes.mask_tracker.view import View, fitted, resized, size_of

_PORTRAIT_PIXELS = 40**2
_MOST_PIXELS = 400**2
_LEAST_CORRELATION = 0.6
_ZOOMS = (0.65, 1, 1.5)
_RARE = 1e-4
_LEAST_LIKENESS = 0.82
"""For a candidate that was chosen by its colours, and so is flattered by them."""
_NEW = 10
"""How much more of a colour the object has than a frame without it, for the colour to betray it."""

Portrait = tuple[Floats, np.ndarray]
"""Colour and alpha, and their width and height on the plate."""


def portrait(picture: Floats, alpha: Floats, window: Region) -> Portrait:
    cells = Region.around(alpha >= alpha.max() / 2)
    both = np.dstack([picture, alpha])[cells.top : cells.bottom, cells.left : cells.right]
    size = size_of(cells) * size_of(window) / alpha.shape[::-1]
    return resized(both, fitted(cells, _PORTRAIT_PIXELS)), size


class Search:
    def __init__(self, view: View, area: float) -> None:
        """`area` is the object's, which sets how closely the frame is looked at."""
        self._bounds = bounds = view.bounds
        self._share = area / (bounds.width * bounds.height)
        pixels = int(np.clip(_PORTRAIT_PIXELS / 3 / self._share, 100**2, _MOST_PIXELS))
        self._picture = view.picture(bounds, fitted(bounds, pixels))
        self._bins = colour_bins(self._picture)
        self.scene = palette(self._bins)

    def best(
        self, portraits: Sequence[Portrait], colours: Floats, without: Floats | None
    ) -> tuple[float, Sighting]:
        """The candidate most like the object's palette. `without` is the scene's once it left."""
        alphas = [alpha for one in portraits for alpha in self._by_pattern(*one)]
        alphas += self._by_palette(*portraits[0], colours)
        if without is not None:
            alphas += self._by_colour(colours, without)
        scores = [likeness(colours, palette(self._bins, alpha)) for alpha in alphas]
        if not scores:
            return 0, Sighting()
        return max(scores), Sighting(self._bounds, logits_of(alphas[int(np.argmax(scores))]))

    def _by_pattern(self, pixels: Floats, size: np.ndarray) -> Iterator[Floats]:
        frame = self._picture.shape[:2]
        height, width = np.round(size[::-1] / self._bounds.shape * frame).astype(int)
        if not (2 < height <= frame[0] and 2 < width <= frame[1]):
            return
        both = resized(pixels, (height, width))
        colour, alpha = np.ascontiguousarray(both[..., :3]), np.ascontiguousarray(both[..., 3])
        scores = cv2.matchTemplate(self._picture, colour, cv2.TM_CCOEFF_NORMED, mask=alpha)
        scores[~(np.abs(scores) < 1.001)] = 0  # Where the picture is flat.
        _, score, _, (left, top) = cv2.minMaxLoc(scores)
        if score > _LEAST_CORRELATION:
            placed = np.zeros(frame, np.float32)
            placed[top : top + height, left : left + width] = alpha
            yield placed

    def _by_palette(self, pixels: Floats, size: np.ndarray, colours: Floats) -> Iterator[Floats]:
        """This finds an object that has turned, or changed its size, while it was away."""
        odds = np.log((colours + _RARE) / (self.scene + _RARE)).take(self._bins)
        odds = GuidedFilter(self._picture, 1, 2e-3)(np.clip(odds, -2, 3))
        frame = np.array(odds.shape)
        for zoom in _ZOOMS:
            shape = np.clip(zoom * size[::-1] / self._bounds.shape * frame, 3, frame).astype(int)
            outline = resized(np.ascontiguousarray(pixels[..., 3]), tuple(shape))
            inside = cv2.filter2D(odds, -1, outline / outline.sum(), borderType=cv2.BORDER_CONSTANT)
            around = cv2.blur(odds, (2 * shape[::-1]).tolist())
            place = cv2.minMaxLoc(inside - around / 2)[3]
            near = np.zeros(odds.shape, np.uint8)
            cv2.ellipse(near, (place, (1.4 * shape[::-1]).tolist(), 0), 1, cv2.FILLED)
            level = max(float(inside[place[::-1]] + around[place[::-1]]) / 2 - 0.3, 0)
            _, labels, stats, _ = cv2.connectedComponentsWithStats(near & (odds > level))
            if len(areas := stats[1:, cv2.CC_STAT_AREA]) and areas.max() > 0.3 * outline.sum():
                alpha = (labels == 1 + areas.argmax()).astype(np.float32)
                if likeness(colours, palette(self._bins, alpha)) > _LEAST_LIKENESS:
                    yield alpha

    def _by_colour(self, colours: Floats, without: Floats) -> Iterator[Floats]:
        """This finds an object that has changed its shape, or that only begins to show."""
        new = (colours * self._share > _NEW * without + 1e-4 * self._share)[self._bins]
        closed = cv2.morphologyEx(new.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        count, labels, stats, _ = cv2.connectedComponentsWithStats(closed)
        if count > 1:
            largest = 1 + int(stats[1:, cv2.CC_STAT_AREA].argmax())
            if 0.05 < stats[largest, cv2.CC_STAT_AREA] / (self._share * new.size) < 3:
                yield (labels == largest).astype(np.float32)
