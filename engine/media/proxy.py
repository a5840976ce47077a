"""An image at a render scale below 1."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cleanplate.engine.media.depth import Samples, from_float
from cleanplate.engine.media.file_store import Memo
from cleanplate.engine.media.part import Part
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region


def scaled(image: Image, scale: float, memo: Memo) -> Image:
    if scale == 1:
        return image
    parts = []
    for number, part in enumerate(image.parts):
        store = _ScaledStore(part, number, scale, memo)
        data = _scaled_window(part.data_window, scale)
        parts.append(
            replace(
                part,
                data_window=data,
                display_window=_scaled_window(part.display_window, scale),
                channels=tuple(replace(channel, store=store) for channel in part.channels),
                strip_rows=data.height,
            )
        )
    return replace(image, parts=tuple(parts))


def _scaled_window(window: Region, scale: float) -> Region:
    left, top = (math.floor(round(edge * scale, 6)) for edge in (window.left, window.top))
    right, bottom = (math.ceil(round(edge * scale, 6)) for edge in (window.right, window.bottom))
    return Region(left, top, right, bottom)


@dataclass(frozen=True, eq=False)
class _ScaledStore:
    full: Part
    number: int
    scale: float
    memo: Memo
    nbytes: int = 0

    def read(self, channels: range, region: Region, keep: bool) -> Samples:
        window = _scaled_window(self.full.data_window, self.scale)
        tag = ("scaled", self.number, channels.start, channels.stop)
        samples: Samples = self.memo(tag, lambda: self._shrunk(channels, window))
        return samples[region.within(window)]

    def _shrunk(self, numbers: range, window: Region) -> Samples:
        """Each pixel averages those whose centres it covers: the same for a plate and its matte."""
        channels = self.full.channels[numbers.start : numbers.stop]
        whole = self.full.data_window | self.full.display_window
        rows = self._edges(window.top, window.bottom, whole.top, whole.bottom)
        columns = self._edges(window.left, window.right, whole.left, whole.right)
        source = Region(int(columns[0]), int(rows[0]), int(columns[-1]), int(rows[-1]))
        rows, columns = rows - source.top, columns - source.left
        # A sliver at the picture's edge may cover no centre, and repeats the last pixel.
        tops = rows[:-1].clip(max=source.height - 1)
        lefts = columns[:-1].clip(max=source.width - 1)
        if channels[0].type == np.uint32:  # IDs have no average.
            return self.full.stored(channels, source, keep=False).take(tops, 0).take(lefts, 1)
        values = self.full.floats(channels, source, keep=False)
        with np.errstate(invalid="ignore", over="ignore"):
            values = _averaged(_averaged(values, tops, rows, axis=0), lefts, columns, axis=1)
        return from_float(values, channels[0].type, self.full.bits)

    def _edges(self, first: int, last: int, low: int, high: int) -> Samples:
        edges = np.ceil(np.arange(first, last + 1) / self.scale - 0.5)
        return np.asarray(edges.clip(low, high), np.intp)


def _averaged(values: Samples, starts: Samples, edges: Samples, axis: int) -> Samples:
    counts = np.diff(edges).clip(min=1)
    total = values.take(starts, axis)
    spread = (slice(None),) + (None,) * (2 - axis)
    for step in range(1, counts.max()):
        more = values.take(starts + step, axis, mode="clip")
        more[(slice(None),) * axis + (counts <= step,)] = 0
        total += more
    return np.asarray(total / counts[spread].astype(np.float32))
