"""Fits an image to a file format, changing only what the format or the user demands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media import colour
from cleanplate.engine.media.colour import DATA, ColourSpace
from cleanplate.engine.media.depth import Samples, StoredType, from_float
from cleanplate.engine.media.formats import (
    DPX,
    EXR,
    JPEG,
    MOVIE,
    PNG,
    TIFF,
    Format,
    depth_of,
    storage_of,
)
from cleanplate.engine.media.part import Channel, Part
from cleanplate.engine.media.stores import ArrayStore
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region

_PROFILED = {PNG.name, JPEG.name, TIFF.name}
"""Formats that state their colour space alike, in an ICC profile."""


def with_selection(image: Image, names: Sequence[str]) -> Image:
    """Only these channels and layers, in the parts that have them."""
    chosen = {image.locate(name)[1] for name in image.expand_channels(names)}
    parts = [replace(p, channels=tuple(c for c in p.channels if c in chosen)) for p in image.parts]
    return replace(image, parts=tuple(part for part in parts if part.channels))


def conformed(
    image: Image, target: Format, depth: str | None, space: ColourSpace | None
) -> tuple[Image, ColourSpace | None]:
    """The image as `target` will store it, and its colour space if the header's is not true."""
    _check_channels(image, target)
    main = image.parts[0]
    if target is not EXR and target.name != image.format:
        main = _on_display_window(main)
    stored_type, bits = _storage(image, target, depth)
    has_colour = bool(main.colour) and not main.colour[0].is_alpha
    space = (space or _default_space(image, target, stored_type)) if has_colour else None
    converts = space is not None and image.colour_space not in (space, DATA)
    straight = target in (PNG, MOVIE) or (target is TIFF and image.straight_alpha)
    remultiplies = straight != image.straight_alpha and has_colour and main.alpha is not None
    # Only EXR has a type for each channel.
    keeps_types = target is EXR and image.format == EXR.name and not depth
    retypes = not keeps_types and any(
        (c.type, main.bits) != (stored_type, bits) for c in main.picture
    )

    channels = {channel: channel for channel in main.channels}
    if target is not EXR:  # Other formats know their channels by their order.
        channels = {channel: channel for channel in main.picture} | channels
    if converts or remultiplies or retypes:
        alpha = straight if remultiplies and image.colour_space != DATA else None
        store = _ConvertedStore(image, main, stored_type, bits, space if converts else None, alpha)
        for index, channel in enumerate(main.picture):
            channels[channel] = Channel(channel.name, stored_type, store, index)
    # Each colour conversion has a high fixed cost.
    rows = main.data_window.height if converts else main.strip_rows
    main = replace(main, channels=tuple(channels.values()), bits=bits, strip_rows=rows)

    tags_hold = target.name == image.format or {target.name, image.format} <= _PROFILED
    if not converts:
        stated = space if space and space == image.colour_space else None
        space = None if tags_hold else stated or image.colour_space
    return replace(image, parts=(main, *image.parts[1:]), straight_alpha=straight), space


def _check_channels(image: Image, target: Format) -> None:
    main = image.parts[0]
    if target is EXR:
        return
    held = main.colour if target is JPEG else main.picture
    lost = [name for name in image.channels if image.locate(name)[1] not in held]
    if target.name == image.format:  # What the file came with fits again; what was added does not.
        lost = [name for name in lost if isinstance(image.locate(name)[1].store, ArrayStore)]
    if lost:
        raise CleanplateError(
            f"{target.extensions[0]} cannot hold {', '.join(lost)}; "
            "write an .exr, or choose the Writer's channels"
        )


def _storage(image: Image, target: Format, depth: str | None) -> tuple[StoredType, int | None]:
    main = image.parts[0]
    if depth:
        return storage_of(depth)
    if image.format == MOVIE.name and target not in (EXR, MOVIE):  # Its floats were integers.
        return storage_of(target.depths[0])
    widest = max((c.type for c in main.picture or main.channels), key=lambda t: t.itemsize)
    own = depth_of(widest, main.bits)
    # Few programs read float DPX.
    rare = target is DPX and own == "float" and image.format != DPX.name
    if (own in target.depths and not rare) or (target is TIFF and image.format == TIFF.name):
        return storage_of(own)
    if target is EXR:
        # Half has 11 bits of precision.
        return storage_of("half" if own in ("uint8", "uint10") else "float")
    if widest.kind == "f" and image.colour_space == DATA:
        raise CleanplateError(
            f"{target.extensions[0]} would clip and round this data; write an .exr, or set a depth"
        )
    return storage_of(target.depths[0])


def _default_space(image: Image, target: Format, stored_type: StoredType) -> ColourSpace | None:
    """What a program that opens such a file will take it to be, where that matters."""
    if target is EXR and image.format != EXR.name and not image.colour_space.is_linear:
        return image.colour_space.linear
    loses_range = image.parts[0].colour[0].type.kind == "f" and stored_type.kind != "f"
    if loses_range and image.colour_space.is_linear and image.colour_space != DATA:
        deep_dpx = target is DPX and stored_type != np.uint8
        return colour.assumed_log() if deep_dpx else colour.assumed_srgb()
    return None


def _on_display_window(part: Part) -> Part:
    """For formats with one window: overscan is cropped and a smaller data window is padded."""
    if part.data_window == part.display_window:
        return part
    store = _ReframedStore(part)
    channels = tuple(replace(c, store=store, index=i) for i, c in enumerate(part.channels))
    return replace(part, data_window=part.display_window, channels=channels)


@dataclass(frozen=True, eq=False)
class _ReframedStore:
    part: Part
    nbytes: int = 0

    def read(self, channels: range, region: Region, keep: bool) -> Samples:
        return self.part.stored(self.part.channels[channels.start : channels.stop], region, keep)


@dataclass(frozen=True, eq=False)
class _ConvertedStore:
    """A part's colour and alpha in another depth, colour space or kind of alpha."""

    image: Image
    part: Part
    stored_type: StoredType
    bits: int | None
    space: ColourSpace | None
    to_straight: bool | None
    """Whether to divide or multiply by alpha, if either."""
    nbytes: int = 0

    @np.errstate(over="ignore", invalid="ignore")
    def read(self, channels: range, region: Region, keep: bool) -> Samples:
        count = len(self.part.colour)
        values = self.part.floats(self.part.picture, region, keep)
        own, alpha = values[..., :count], values[..., count:]
        if self.to_straight:
            np.divide(own, alpha, out=own, where=alpha > 0)
        if self.space:
            rgb = np.broadcast_to(own, (*region.shape, 3))
            rgb = colour.convert(rgb, self.image.colour_space.name, self.space.name)
            own[...] = rgb if count == 3 else rgb.mean(axis=2, keepdims=True)
        if self.to_straight is False:
            own *= alpha
        wanted = values[..., channels.start : channels.stop]
        return from_float(wanted, self.stored_type, self.bits)
