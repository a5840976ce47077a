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
    picture = main.picture
    stored_type, bits = _storage(image, target, depth)
    if len(main.colour) and not main.colour[0].is_alpha:
        space = space or _default_space(image, target, stored_type)
    else:
        space = None
    if space and space == image.colour_space:
        space = None
    straight = target is PNG or (target is TIFF and image.straight_alpha)
    has_both = main.alpha is not None and len(picture) > 1
    realpha = has_both and straight != image.straight_alpha and image.colour_space != DATA

    changed: dict[Channel, Channel] = {}
    retyped = depth or target is not EXR or any(c.type.kind != "f" for c in picture)
    converts = retyped and any((c.type, main.bits) != (stored_type, bits) for c in picture)
    if space or realpha or converts:
        store = _ConvertedStore(image, main, stored_type, bits, space, straight)
        for index, channel in enumerate(picture):
            changed[channel] = Channel(channel.name, stored_type, store, index)
    # Formats without channel names know them by their order.
    order = main.channels if target is EXR else tuple(dict.fromkeys(picture + main.channels))
    main = replace(main, channels=tuple(changed.get(c, c) for c in order), bits=bits)
    if space is None and target.name != image.format and picture:
        tags_carry_over = image.format in _PROFILED and target.name in _PROFILED
        space = None if tags_carry_over else image.colour_space
    return replace(image, parts=(main, *image.parts[1:]), straight_alpha=straight), space


_PROFILED = (PNG.name, JPEG.name, TIFF.name)


def _check_channels(image: Image, target: Format) -> None:
    main = image.parts[0]
    if target is EXR:
        return
    held = main.colour if target is JPEG else main.picture
    lost = [name for name in image.channels if image.locate(name)[1] not in held]
    if target.name == image.format:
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
    widest = max((c.type for c in main.picture or main.channels), key=lambda t: t.itemsize)
    own = depth_of(widest, main.bits)
    if own in target.depths or (target is TIFF and image.format == TIFF.name):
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
        return replace(image.colour_space.linear, assumed=False)
    if image.parts[0].colour[0].type.kind == "f" and stored_type.kind != "f":
        if image.colour_space.is_linear and image.colour_space != DATA:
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
    straight_alpha: bool
    nbytes: int = 0

    def read(self, channels: range, region: Region, keep: bool) -> Samples:
        count = len(self.part.colour)
        values = self.part.floats(self.part.picture, region, keep)
        own, alpha = values[..., :count], values[..., count:]
        realpha = alpha.size and self.straight_alpha != self.image.straight_alpha
        if realpha and self.image.colour_space == DATA:
            realpha = False
        if realpha and self.straight_alpha:
            np.divide(own, alpha, out=own, where=alpha > 0)
        if self.space and count:
            rgb = np.broadcast_to(own, (*region.shape, 3))
            rgb = colour.convert(rgb, self.image.colour_space.name, self.space.name)
            own[...] = rgb if count == 3 else rgb.mean(axis=2, keepdims=True)
        if realpha and not self.straight_alpha:
            own *= alpha
        wanted = values[..., channels.start : channels.stop]
        return from_float(wanted, self.stored_type, self.bits)
