"""Where an image's samples come from. Every store gives them in their stored type."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from cleanplate.engine.media.depth import Samples, StoredType
from cleanplate.engine.values.region import Region


class Store(Protocol):
    @property
    def nbytes(self) -> int: ...

    def read(self, channels: range, region: Region, keep: bool) -> Samples:
        """(h, w, n) samples of one type, from inside the data window. They may be shared.

        Without `keep`, the caller will not ask again, and decoded samples stay out of the cache.
        """


@dataclass(frozen=True, eq=False)
class ArrayStore:
    """Samples in memory, zero outside `region`."""

    samples: Samples
    region: Region

    @classmethod
    def blank(cls, stored_type: StoredType) -> ArrayStore:
        return cls(np.zeros((0, 0, 1), stored_type), Region(0, 0, 0, 0))

    @property
    def nbytes(self) -> int:
        return self.samples.nbytes

    def read(self, channels: range, region: Region, keep: bool) -> Samples:
        return reframed(self.samples[..., channels.start : channels.stop], self.region, region)


@dataclass(frozen=True, eq=False)
class PatchStore:
    """Another store with scattered pixels replaced, so a patch costs its area, not its bounds."""

    base: Store
    channels: range
    rows: NDArray[np.int32]
    """In rising order."""
    columns: NDArray[np.int32]
    samples: Samples
    """(pixels, channels)"""

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.columns.nbytes + self.samples.nbytes

    def read(self, channels: range, region: Region, keep: bool) -> Samples:
        under = self.base.read(channels, region, keep)
        span = slice(*self.rows.searchsorted(np.array([region.top, region.bottom], np.int32)))
        rows, columns = self.rows[span] - region.top, self.columns[span] - region.left
        inside = (columns >= 0) & (columns < region.width)
        if not inside.any():
            return under
        pixels = rows[inside].astype(np.intp) * region.width + columns[inside]
        patched = under.copy()
        for position, channel in enumerate(channels):
            if channel in self.channels:
                samples = self.samples[span, self.channels.index(channel)]
                patched.reshape(-1, len(channels))[:, position][pixels] = samples[inside]
        return patched


def unpatched(store: Store) -> tuple[Store, set[PatchStore]]:
    """The store under all patches, and those."""
    patches = set()
    while isinstance(store, PatchStore):
        patches.add(store)
        store = store.base
    return store, patches


def reframed(samples: Samples, held: Region, wanted: Region) -> Samples:
    """Crops, or pads with zeros, an array that covers `held`. A crop is a view."""
    shared = held & wanted
    if shared and shared == wanted:
        return samples[wanted.within(held)]
    out = np.zeros(wanted.shape + samples.shape[2:], samples.dtype)
    if shared:
        out[shared.within(wanted)] = samples[shared.within(held)]
    return out
