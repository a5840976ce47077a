"""Looks over the whole frame for an object that the track has lost."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from cleanplate.engine.values.region import Region
from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.mask_tracker.flow.colours import colour_bins, likeness, palette
from cleanplate.nodes.mask_tracker.sighting import Sighting, logits_of
from cleanplate.nodes.mask_tracker.view import View, fitted, resized, size_of

_PORTRAIT_PIXELS = 40**2
_MOST_PIXELS = 400**2
_LEAST_CORRELATION = 0.6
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

    def _by_colour(self, colours: Floats, without: Floats) -> Iterator[Floats]:
        """This finds an object that has changed its shape, or that only begins to show."""
        new = (colours * self._share > _NEW * without + 1e-4 * self._share)[self._bins]
        closed = cv2.morphologyEx(new.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        count, labels, stats, _ = cv2.connectedComponentsWithStats(closed)
        if count > 1:
            largest = 1 + int(stats[1:, cv2.CC_STAT_AREA].argmax())
            if 0.05 < stats[largest, cv2.CC_STAT_AREA] / (self._share * new.size) < 3:
                yield (labels == largest).astype(np.float32)
