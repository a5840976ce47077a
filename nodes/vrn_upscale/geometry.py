"""Where the pixels of a picture go when it is enlarged."""

import math
from dataclasses import dataclass

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.values.region import Region

LONGEST_SIDE = 16384


@dataclass(frozen=True)
class Enlargement:
    """A position is multiplied by (`across`, `down`), and then moved by (`left`, `top`)."""

    across: float
    down: float
    left: float = 0
    top: float = 0
    display_window: Region | None = None

    @classmethod
    def to_size(cls, window: Region, width: int, height: int) -> Enlargement:
        """Keeps the picture's shape, to within one of its pixels, and centres it."""
        zoom = min(width / window.width, height / window.height)
        if zoom < 1:
            raise CleanplateError(
                f"the source is {window.width}x{window.height}, "
                f"and does not fit in {width}x{height}"
            )
        wide, tall = (
            asked if asked - zoom * own < zoom else round(zoom * own)
            for own, asked in ((window.width, width), (window.height, height))
        )
        across, down = wide / window.width, tall / window.height
        left = (width - wide) // 2 - across * window.left
        top = (height - tall) // 2 - down * window.top
        return cls(across, down, left, top, Region(0, 0, width, height))

    @property
    def zoom(self) -> float:
        return min(self.across, self.down)

    def of(self, window: Region) -> Region:
        left, right = (round(x * self.across + self.left, 6) for x in (window.left, window.right))
        top, bottom = (round(y * self.down + self.top, 6) for y in (window.top, window.bottom))
        region = Region(math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom))
        if max(region.shape) > LONGEST_SIDE:
            raise CleanplateError(
                f"the result would be {region.width}x{region.height}, "
                f"and the limit is {LONGEST_SIDE} pixels a side"
            )
        return region

    def sampling(self, window: Region, density: int = 1) -> tuple[float, float, float, float]:
        """The step and start, across and then down, at which an array of `window` is read.

        The array has `density` elements to a pixel, and its first one is at 0.
        """
        target = self.of(window)
        x = (target.left + 0.5 - self.left) / self.across - window.left
        y = (target.top + 0.5 - self.top) / self.down - window.top
        return density / self.across, density * x - 0.5, density / self.down, density * y - 0.5
