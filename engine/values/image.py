"""A picture: a header that is at hand, and pixels that are read when asked for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, partial

import numpy as np
from numpy.typing import DTypeLike

from cleanplate.engine.errors import CleanplateError, GraphError
from cleanplate.engine.media.colour import DATA, ColourSpace, assumed_linear
from cleanplate.engine.media.depth import Floats, Samples, from_float, to_float
from cleanplate.engine.media.file_store import FileStore
from cleanplate.engine.media.part import Channel, Part
from cleanplate.engine.media.patch import Coverage
from cleanplate.engine.media.stores import ArrayStore, reframed
from cleanplate.engine.values.region import Region

_DEFAULT_CHANNELS = {1: "Y", 2: "YA", 3: "RGB", 4: "RGBA"}


@dataclass(frozen=True, eq=False)
class Image:
    """Immutable. Channels that no node touches keep their stored type and their bits."""

    parts: tuple[Part, ...]
    find_colour_space: Callable[[], ColourSpace] = assumed_linear
    """Put off until it is needed, since it may load a colour config. A matte never needs it."""
    origin: str = "the image"
    """What to call it in a message: its file, if it has one."""
    format: str = ""
    """OpenImageIO's name for the format of that file, while its colour tags are still true."""
    straight_alpha: bool = False
    """Whether colour is stored without being multiplied by alpha, as in PNG."""
    has_palette: bool = False
    nbytes: int = 0
    """What this object holds that no other image or cache entry does."""
    on_assumed: Callable[[ColourSpace], None] | None = None
    """Told when a colour space that is only a guess is used."""

    @classmethod
    def from_array(
        cls,
        pixels: Samples,
        channels: Sequence[str] | None = None,
        *,
        data_window: Region | None = None,
        display_window: Region | None = None,
        colour_space: ColourSpace | None = None,
    ) -> Image:
        """Wraps an (h, w) or (h, w, n) array without copying it. Integers stand for 0..1."""
        if pixels.ndim not in (2, 3) or pixels.dtype.kind not in "buif" or not pixels.size:
            raise CleanplateError(f"a {pixels.dtype} array of shape {pixels.shape} is no image")
        if pixels.dtype not in (np.uint8, np.uint16, np.uint32, np.float16):
            pixels = pixels.astype(np.float32, copy=False)
        pixels = np.atleast_3d(pixels)
        height, width, count = pixels.shape
        names = channels or _DEFAULT_CHANNELS.get(count, "")
        if len(set(names)) != count:
            raise CleanplateError(f"an array of {count} channels needs {count} channel names")
        window = data_window or Region(0, 0, width, height)
        if window.shape != (height, width):
            raise CleanplateError(f"an array of {width}x{height} does not fill {window}")
        store = ArrayStore(pixels, window)
        made = tuple(Channel(name, pixels.dtype, store, i) for i, name in enumerate(names))
        part = Part(window, display_window or window, made)
        return cls((part,), lambda: colour_space or assumed_linear(), nbytes=pixels.nbytes)

    @cached_property
    def colour_space(self) -> ColourSpace:
        space = self.find_colour_space()
        if space.assumed and self.on_assumed:
            self.on_assumed(space)
        return space

    @property
    def data_window(self) -> Region:
        return self.parts[0].data_window

    @property
    def display_window(self) -> Region:
        return self.parts[0].display_window

    @property
    def channels(self) -> tuple[str, ...]:
        """Of all parts. In a later part, a name that is bare or taken follows the part's name."""
        return tuple(self._addresses)

    @cached_property
    def colour_channels(self) -> tuple[str, ...]:
        """The three, or one, that `linear` reads and `patched` changes."""
        return tuple(channel.name for channel in self.parts[0].colour)

    def locate(self, name: str) -> tuple[Part, Channel]:
        if name not in self._addresses:
            raise self._no_such_channel(name)
        return self._addresses[name]

    def expand_channels(self, names: Iterable[str]) -> tuple[str, ...]:
        """The channels that a user means by the names of channels, layers or parts."""
        return tuple(dict.fromkeys(channel for name in names for channel in self._expand(name)))

    def linear(self, region: Region) -> Floats:
        """(h, w, 3) scene-linear RGB, zero outside the data window. The caller's to change."""
        part = self.parts[0]
        if not self.colour_space.decodes_quickly(self._colour[0].type):
            return self._linear_at_once(region)
        allocate = np.empty if region & part.data_window == region else np.zeros
        out = allocate((*region.shape, 3), np.float32)
        for strip in part.strips(region):
            self.colour_space.decode(self._rgb(strip), out[strip.within(region)])
        return out

    def channel(self, name: str, region: Region) -> Floats:
        """(h, w) values with no colour transform. Integers stand for 0..1."""
        part, channel = self.locate(name)
        return to_float(part.stored([channel], region))[..., 0]

    def patched(
        self, region: Region, alpha: Floats, colour: Floats, extra: Mapping[str, Floats] = {}
    ) -> Image:
        """Composites linear `colour` and raw `extra` channels, all over `region`, by selection.

        Where `alpha` is 0 the bits stay, and where it is 1 nothing of the old pixel does.
        """
        if not region:
            return self
        patches: dict[Channel, Channel] = {}
        if covered := Coverage.of(region, alpha, self.data_window):
            values = covered.mixed(colour, self.linear)
            if len(self._colour) == 1:
                values = values.mean(axis=2, keepdims=True).repeat(3, axis=2)
            patches |= covered.patch(self.parts[0], self._colour, self.colour_space.encode(values))
        for name, plane in extra.items():
            part, channel = self.locate(name)
            if covered := Coverage.of(region, alpha, part.data_window):
                values = covered.mixed(plane, partial(self.channel, name))
                patches |= covered.patch(part, [channel], values)
        parts = tuple(
            replace(part, channels=tuple(patches.get(old, old) for old in part.channels))
            for part in self.parts
        )
        stores = {channel.store for channel in patches.values()}
        return replace(self, parts=parts, nbytes=sum(store.nbytes for store in stores))

    def with_channels(
        self,
        planes: Mapping[str, Floats],
        region: Region,
        stored_type: DTypeLike | None = None,
    ) -> Image:
        """Adds channels to the first part, or replaces them where they are.

        The planes hold raw values over `region`, and the channels are zero elsewhere. By default
        they are stored as the first channel is.
        """
        stored = np.dtype(stored_type or self.parts[0].channels[0].type)
        channels = {part: list(part.channels) for part in self.parts}
        nbytes = 0
        for name, plane in planes.items():
            store = ArrayStore(from_float(plane[..., None], stored), region)
            nbytes += store.nbytes
            if name in self._addresses:
                part, old = self._addresses[name]
                channels[part][channels[part].index(old)] = Channel(old.name, stored, store, 0)
            else:
                channels[self.parts[0]].append(Channel(name, stored, store, 0))
        parts = tuple(replace(part, channels=tuple(channels[part])) for part in self.parts)
        return replace(self, parts=parts, nbytes=nbytes)

    def with_only(
        self,
        planes: Mapping[str, Floats],
        region: Region,
        stored_type: DTypeLike = np.float32,
        *,
        data: bool = False,
    ) -> Image:
        """A new picture with these windows and metadata, and zero outside `region`.

        Its colour is as `linear` gives it, premultiplied, unless it is `data`, such as an STMap,
        which is never converted.
        """
        space = DATA if data else self.colour_space.linear
        bare = Image(
            (replace(self.parts[0], channels=(), bits=None),),
            lambda: space,
            self.origin,
            self.format if not data and self.colour_space.is_linear else "",
        )
        return bare.with_channels(planes, region, stored_type)

    def _rgb(self, region: Region) -> Samples:
        part, colour = self.parts[0], self._colour
        read = part.stored if len({channel.type for channel in colour}) == 1 else part.floats
        samples = read(colour, region)
        return samples if len(colour) == 3 else samples.repeat(3, axis=2)

    def _linear_at_once(self, region: Region) -> Floats:
        """For a space that is slow to decode. A file's pixels are decoded once, and kept."""
        store, *others = {channel.store for channel in self._colour}
        if isinstance(store, FileStore) and not others:
            held, tag = self.data_window, (store.number, self.colour_channels, self.colour_space)
            linear = store.memo(tag, lambda: self.colour_space.decode(self._rgb(held)))
        else:
            held = region & self.data_window
            linear = self.colour_space.decode(self._rgb(held))
        return np.array(reframed(linear, held, region))

    @cached_property
    def _colour(self) -> tuple[Channel, ...]:
        if colour := self.parts[0].colour:
            return colour
        raise CleanplateError(f"{self.origin} has no RGB or grey, only {', '.join(self.channels)}")

    @cached_property
    def _addresses(self) -> dict[str, tuple[Part, Channel]]:
        addresses: dict[str, tuple[Part, Channel]] = {}
        for number, part in enumerate(self.parts):
            for channel in part.channels:
                name = channel.name
                if number and (not channel.layer or name in addresses):
                    name = f"{part.name or f'part{number}'}.{name}"
                addresses[name] = part, channel
        return addresses

    def _expand(self, name: str) -> list[str]:
        if name in self._addresses:
            return [name]
        wanted, main = name.lower(), self.parts[0]
        alpha = (main.alpha.name,) if main.alpha else ()
        colour = self.colour_channels
        aliases = {"rgb": colour, "rgba": colour + alpha, "alpha": alpha}
        aliases |= {word: (c,) for word, c in zip(("red", "green", "blue"), colour, strict=False)}
        addresses = self._addresses.items()
        found = (
            [address for address in self._addresses if address.lower() == wanted]
            or [address for address, _ in addresses if address.lower().startswith(f"{wanted}.")]
            or [address for address, (part, _) in addresses if part.name.lower() == wanted != ""]
            or list(aliases.get(wanted, ()))
        )
        if not found:
            raise self._no_such_channel(name)
        return found

    def _no_such_channel(self, name: str) -> GraphError:
        layers = [address.rpartition(".")[0] for address in self._addresses]
        close = get_close_matches(name, [*self._addresses, *filter(None, layers)], 1)
        hint = f"did you mean '{close[0]}'?" if close else f"it has {', '.join(self.channels)}"
        return GraphError(f"{self.origin} has no channel or layer '{name}'; {hint}")
