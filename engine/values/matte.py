"""Which pixels, and how much of each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

import numpy as np

from cleanplate.engine.errors import GraphError
from cleanplate.engine.media.depth import Floats, Samples, to_float
from cleanplate.engine.media.stores import reframed
from cleanplate.engine.values.region import Region


@dataclass(frozen=True, eq=False)
class Matte:
    region: Region
    """The tight bounds of non-zero alpha."""
    alpha: Floats
    """0..1, over `region`."""
    display_window: Region
    origin: str = "the matte"
    """What to call it in a message: its file, if it has one."""

    @classmethod
    def from_array(
        cls,
        alpha: Samples,
        region: Region | None = None,
        display_window: Region | None = None,
        origin: str = "the matte",
    ) -> Matte:
        """Trims (h, w) values that cover `region`. Integers stand for 0..1, and NaN for 0."""
        if region is None:
            region = Region(0, 0, alpha.shape[1], alpha.shape[0])
        if alpha.dtype == np.bool_:
            alpha = alpha.astype(np.float32)
        # numpy compares halves slowly, but a positive half is a positive int16 too.
        signed = alpha.view(np.int16) if alpha.dtype == np.float16 else alpha
        rough = Region.around(signed > 0, region.left, region.top)
        values = to_float(reframed(alpha, region, rough)[..., None])[..., 0]
        np.minimum(np.fmax(values, 0, out=values), 1, out=values)
        tight = Region.around(values > 0, rough.left, rough.top)
        values = np.ascontiguousarray(reframed(values, rough, tight))
        return cls(tight, values, display_window or region, origin)

    @classmethod
    def union(cls, mattes: Sequence[Matte]) -> Matte:
        """The greatest alpha at each pixel."""
        first, *others = mattes
        if not others:
            return first
        region = reduce(or_, (matte.region for matte in mattes))
        alpha = np.zeros(region.shape, np.float32)
        for matte in mattes:
            matte.check_size(first.display_window, first.origin)
            shared = alpha[matte.region.within(region)]
            if matte.region:
                np.maximum(shared, matte.alpha, out=shared)
        return cls(region, alpha, first.display_window, first.origin)

    @property
    def nbytes(self) -> int:
        return self.alpha.nbytes

    def check_size(self, window: Region, owner: str) -> None:
        """Refuses to go with a picture of another display window."""
        check_windows(self.display_window, self.origin, window, owner)

    def over(self, region: Region) -> Floats:
        """(h, w) alpha, zero outside the matte. The caller's to change."""
        alpha = reframed(self.alpha, self.region, region)
        return alpha if alpha.base is None else alpha.copy()

    def inverted(self) -> Matte:
        region = self.display_window | self.region
        return self._with(1 - self.over(region), region)

    def grown(self, radius: float) -> Matte:
        """Each pixel takes the greatest alpha within `radius`, so a soft edge moves out intact."""
        reach = int(radius)
        if not (reach and self.region):
            return self
        region = self.region.grown(reach)
        height = self.region.height
        alpha = np.zeros(region.shape, np.float32)
        # A disc is a stack of rows that widen towards its middle: linear in the radius.
        widened = self.over(Region(region.left, self.region.top, region.right, self.region.bottom))
        half_width = 0
        for rise in range(reach, -1, -1):
            while half_width < int(math.sqrt(radius**2 - rise**2)):
                narrow = widened.copy()
                np.maximum(widened[:, 1:], narrow[:, :-1], out=widened[:, 1:])
                np.maximum(widened[:, :-1], narrow[:, 1:], out=widened[:, :-1])
                half_width += 1
            for top in {reach - rise, reach + rise}:
                np.maximum(alpha[top : top + height], widened, out=alpha[top : top + height])
        return Matte(region, alpha, self.display_window, self.origin)

    def _with(self, alpha: Floats, region: Region) -> Matte:
        return Matte.from_array(alpha, region, self.display_window, self.origin)


def check_windows(one: Region, name: str, other: Region, other_name: str) -> None:
    if one != other:
        raise GraphError(f"{name} is {_describe(one)}, but {other_name} is {_describe(other)}")


def _describe(window: Region) -> str:
    corner = f" from ({window.left}, {window.top})" if window.left or window.top else ""
    return f"{window.width}x{window.height}{corner}"
