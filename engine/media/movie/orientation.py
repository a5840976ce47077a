"""How a movie's stored frames are turned for display. Nodes see them as a player shows them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cleanplate.engine.media.depth import Samples
from cleanplate.engine.values.region import Region

_ONE, _ONE_IN_LAST_COLUMN = 1 << 16, 1 << 30


@dataclass(frozen=True)
class Orientation:
    """Rows and columns are swapped first. Then each runs forward, 1, or backward, -1."""

    swapped: bool = False
    across: int = 1
    down: int = 1

    @classmethod
    def of(cls, frame: Any) -> Orientation:
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        # A stored point (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
        swapped = abs(b) > abs(a)
        across, down = (c, b) if swapped else (a, d)
        return cls(swapped, -1 if across < 0 else 1, -1 if down < 0 else 1)

    @property
    def matrix(self) -> list[int]:
        across, down = self.across * _ONE, self.down * _ONE
        a, b, c, d = (0, down, across, 0) if self.swapped else (across, 0, 0, down)
        return [a, b, 0, c, d, 0, 0, 0, _ONE_IN_LAST_COLUMN]

    def shown(self, stored: Samples) -> Samples:
        return (stored.swapaxes(0, 1) if self.swapped else stored)[:: self.down, :: self.across]

    def stored(self, shown: Samples) -> Samples:
        flipped = shown[:: self.down, :: self.across]
        return flipped.swapaxes(0, 1) if self.swapped else flipped

    def shown_region(self, stored: Region, window: Region) -> Region:
        """`window` is all of the shown frame, from (0, 0)."""
        return self._flipped(self._swapped(stored), window)

    def stored_region(self, shown: Region, window: Region) -> Region:
        return self._swapped(self._flipped(shown, window))

    def _swapped(self, r: Region) -> Region:
        return Region(r.top, r.left, r.bottom, r.right) if self.swapped else r

    def _flipped(self, region: Region, window: Region) -> Region:
        left = region.left if self.across > 0 else window.right - region.right
        top = region.top if self.down > 0 else window.bottom - region.bottom
        return Region(left, top, left + region.width, top + region.height)
