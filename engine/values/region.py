"""Rectangles of pixels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Region:
    """File pixels at the render scale, y down. `right` and `bottom` are exclusive."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, mask: NDArray[Any], left: int = 0, top: int = 0) -> Region:
        """The bounds of the non-zero elements of `mask`, whose corner is at (left, top)."""
        rows = np.flatnonzero(mask.any(axis=1))
        if not rows.size:
            return EMPTY
        columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(axis=0))
        return cls(
            left + int(columns[0]),
            top + int(rows[0]),
            left + int(columns[-1]) + 1,
            top + int(rows[-1]) + 1,
        )

    @property
    def width(self) -> int:
        return max(self.right - self.left, 0)

    @property
    def height(self) -> int:
        return max(self.bottom - self.top, 0)

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    def __bool__(self) -> bool:
        return self.right > self.left and self.bottom > self.top

    def __and__(self, other: Region) -> Region:
        shared = Region(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )
        return shared or EMPTY

    def __or__(self, other: Region) -> Region:
        if not (self and other):
            return self or other
        return Region(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )

    def grown(self, pixels: int) -> Region:
        if not self:
            return EMPTY
        return Region(
            self.left - pixels, self.top - pixels, self.right + pixels, self.bottom + pixels
        )

    def moved(self, right: int, down: int) -> Region:
        return Region(self.left + right, self.top + down, self.right + right, self.bottom + down)

    def within(self, outer: Region) -> tuple[slice, slice]:
        """The index of this region in an array that holds `outer`, which must contain it."""
        top, left = self.top - outer.top, self.left - outer.left
        return slice(top, top + self.height), slice(left, left + self.width)


EMPTY = Region(0, 0, 0, 0)
