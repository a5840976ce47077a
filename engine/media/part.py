"""One part of an image: windows, metadata and channels whose samples are read on demand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cleanplate.engine.media.depth import Floats, Samples, StoredType, to_float
from cleanplate.engine.media.stores import Store, reframed
from cleanplate.engine.values.region import Region

if TYPE_CHECKING:
    from OpenImageIO import ImageSpec

    from cleanplate.engine.media.movie.reading import MovieFrame

STRIP_ROWS = 64

_COLOUR_NAMES = (("r", "g", "b"), ("red", "green", "blue"), ("y",))


@dataclass(frozen=True)
class Channel:
    name: str
    type: StoredType
    store: Store
    index: int
    """Its place in the store."""

    @property
    def layer(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def role(self) -> str:
        """The name without its layer, in lower case."""
        return self.name.rpartition(".")[2].lower()

    @property
    def is_alpha(self) -> bool:
        return self.role in ("a", "alpha")


@dataclass(frozen=True, eq=False)
class Part:
    data_window: Region
    display_window: Region
    channels: tuple[Channel, ...]
    metadata: ImageSpec | None = None
    """The file's header, for its attributes and tile size. Shared: change only a copy."""
    name: str = ""
    bits: int | None = None
    """How many bits of an integer type the file uses, if not all."""
    strip_rows: int = STRIP_ROWS
    movie_frame: MovieFrame | None = None
    """The frame that it began as, whatever nodes have done since. A movie takes its timing."""

    @cached_property
    def colour(self) -> tuple[Channel, ...]:
        """RGB or grey, of the unnamed layer if it has them. A lone channel counts as grey."""
        for layer in sorted(dict.fromkeys(channel.layer for channel in self.channels), key=bool):
            roles = {channel.role: channel for channel in self.channels if channel.layer == layer}
            for names in _COLOUR_NAMES:
                # In a named layer, y is a vector's component.
                if all(name in roles for name in names) and (len(names) > 1 or not layer):
                    return tuple(roles[name] for name in names)
        return self.channels if len(self.channels) == 1 else ()

    @property
    def alpha(self) -> Channel | None:
        layer = self.colour[0].layer if self.colour else ""
        return next((c for c in self.channels if c.is_alpha and c.layer == layer), None)

    @property
    def picture(self) -> tuple[Channel, ...]:
        """Colour, then alpha."""
        return tuple(dict.fromkeys(filter(None, (*self.colour, self.alpha))))

    @property
    def frame_rate(self) -> Fraction | None:
        rate = self.metadata and self.metadata.getattribute("FramesPerSecond")
        return Fraction(*rate) if isinstance(rate, tuple) and min(rate) > 0 else None

    def strips(self, region: Region) -> Iterator[Region]:
        """The data inside `region`, cut where the file's strips end."""
        return (strip & region for strip in strips_over(region, self.data_window, self.strip_rows))

    def stored(self, channels: Sequence[Channel], region: Region, keep: bool = True) -> Samples:
        """(h, w, n) samples of channels of one type, zero outside the data window. Shared."""
        inside = region & self.data_window
        if not inside:
            return np.zeros((*region.shape, len(channels)), channels[0].type)
        blocks = [run[0].store.read(indices(run), inside, keep) for run in runs(channels)]
        return reframed(blocks[0] if len(blocks) == 1 else np.dstack(blocks), inside, region)

    def floats(self, channels: Sequence[Channel], region: Region, keep: bool = True) -> Floats:
        """(h, w, n) values of channels of any types, with integers as 0..1."""
        blocks = [to_float(self.stored(run, region, keep)) for run in runs(channels)]
        return blocks[0] if len(blocks) == 1 else np.dstack(blocks)


def runs(channels: Sequence[Channel]) -> list[list[Channel]]:
    """Groups of channels that one read can give: of one type, and neighbours in one store."""
    groups: list[list[Channel]] = []
    follower = None
    for channel in channels:
        if (channel.store, channel.type, channel.index) != follower:
            groups.append([])
        groups[-1].append(channel)
        follower = (channel.store, channel.type, channel.index + 1)
    return groups


def indices(run: Sequence[Channel]) -> range:
    return range(run[0].index, run[-1].index + 1)


def strips_over(region: Region, window: Region, rows: int) -> Iterator[Region]:
    """The whole strips of `window` that `region` touches."""
    if inside := region & window:
        for top in range(inside.top - (inside.top - window.top) % rows, inside.bottom, rows):
            yield Region(window.left, top, window.right, min(top + rows, window.bottom))
