"""Compositing by selection: only the pixels under an alpha are gathered, converted and stored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cleanplate.engine.media.depth import Floats, from_float
from cleanplate.engine.media.part import Channel, Part, indices, runs
from cleanplate.engine.media.stores import PatchStore
from cleanplate.engine.values.region import Region


@dataclass(frozen=True, eq=False)
class Coverage:
    """Pixels of `region`, by their flat index. Values for them have the shape (1, pixels, n)."""

    region: Region
    pixels: NDArray[np.intp]
    alpha: Floats

    @classmethod
    def of(cls, region: Region, alpha: Floats, data_window: Region) -> Coverage | None:
        """Where `alpha`, which covers `region`, is above zero inside `data_window`."""
        covered = np.zeros(region.shape, np.bool_)
        inside = (region & data_window).within(region)
        covered[inside] = alpha[inside] > 0
        pixels = np.flatnonzero(covered)
        return cls(region, pixels, alpha.take(pixels)) if pixels.size else None

    def mixed(self, fill: Floats, plate: Callable[[Region], Floats]) -> Floats:
        """`fill` over the plate, which is read only if some alpha is partial."""
        values = self._gather(fill, self.pixels)
        (soft,) = (self.alpha < 1).nonzero()
        if soft.size:
            over, under = values[soft], self._gather(plate(self.region), self.pixels[soft])
            under = np.where(np.isfinite(under).all(axis=1, keepdims=True), under, over)
            share = self.alpha[soft, None]
            values[soft] = share * over + (1 - share) * under
        return values[None]

    def patch(
        self, part: Part, channels: Sequence[Channel], values: Floats
    ) -> dict[Channel, Channel]:
        """For each channel, one that has these values at the covered pixels."""
        rows, columns = np.divmod(self.pixels.astype(np.int32), np.int32(self.region.width))
        rows, columns = rows + self.region.top, columns + self.region.left
        patches: dict[Channel, Channel] = {}
        for run in runs(channels):
            own = values[..., len(patches) : len(patches) + len(run)]
            samples = from_float(own, run[0].type, part.bits)[0]
            store = PatchStore(run[0].store, indices(run), rows, columns, samples)
            patches |= {channel: replace(channel, store=store) for channel in run}
        return patches

    def _gather(self, values: Floats, pixels: NDArray[np.intp]) -> Floats:
        flat = values.reshape(self.region.height * self.region.width, -1)
        return flat.take(pixels, axis=0).astype(np.float32, copy=False)
