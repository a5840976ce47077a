"""Scattered pixels of a picture, which are read a small tile at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cleanplate.engine.values.region import Region
from cleanplate.kernels.arrays import download
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.proxy import FILTER_REACH
from cleanplate.nodes.propagate.wires.bridges import Indices

_TILE = 128


@dataclass(frozen=True, eq=False)
class Points:
    places: Indices
    """(n, 2): x and y in the file."""
    tiles: list[Indices]
    """The points that lie in each tile."""

    @classmethod
    def at(cls, flat: Indices, region: Region) -> Points:
        """From flat indices into an array that covers `region`."""
        y, x = np.divmod(flat, region.width)
        tile = y // _TILE * region.width + x // _TILE
        order = np.argsort(tile, kind="stable")
        tiles = np.split(order, np.flatnonzero(np.diff(tile[order])) + 1)
        return cls(np.stack([x + region.left, y + region.top], axis=1), tiles)

    def read(self, pixels_of: Callable[[Region], Floats]) -> Floats:
        """(n, 3), from a function that gives three channels of any region."""
        values = np.empty((len(self.places), 3), np.float32)
        for tile in self.tiles:
            region = _bounds(own := self.places[tile])
            values[tile] = pixels_of(region)[own[:, 1] - region.top, own[:, 0] - region.left]
        return values

    def read_moved(
        self, pixels_of: Callable[[Region], Floats], moves: Floats, wanted: np.ndarray
    ) -> Floats:
        """As `read`, filtered, where each wanted point is moved to. The others are zero."""
        import cv2

        values = np.zeros((len(self.places), 3), np.float32)
        for tile in self.tiles:
            if (some := tile[wanted[tile]]).size:
                there = self.places[some] + moves[some]
                region = _bounds(np.floor(there)).grown(FILTER_REACH)
                within = (there - (region.left, region.top)).astype(np.float32)
                found = cv2.remap(download(pixels_of(region)), within[None], None, cv2.INTER_CUBIC)
                values[some] = found[0]
        return values


def _bounds(places: np.ndarray) -> Region:
    return Region(*map(int, places.min(axis=0)), *map(int, places.max(axis=0) + 1))
