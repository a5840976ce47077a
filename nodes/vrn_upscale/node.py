"""The VRNUpscale node."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import field_validator

from cleanplate.engine.contract.context import Context
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.media.colour import DATA
from cleanplate.engine.media.depth import Samples
from cleanplate.engine.media.part import Channel, Part
from cleanplate.engine.media.stores import ArrayStore
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region
from cleanplate.engine.values.types import IMAGE
from cleanplate.nodes.shipped_models import UPSCALERS
from cleanplate.nodes.trained import trained, weights_file
from cleanplate.nodes.vrn_upscale.geometry import LONGEST_SIDE, Enlargement
from cleanplate.nodes.vrn_upscale.layers import filtered, is_label, nearest
from cleanplate.nodes.vrn_upscale.picture import enlarged_picture


class VRNUpscale(Node):
    """Enlarges colour and alpha with Video-Restoration-Net, and every other layer to match."""

    inputs = {"source": Input(IMAGE, "What to enlarge.")}
    outputs = {"image": IMAGE}
    models = UPSCALERS

    scale: Literal[2, 4] | None = None
    """How many times to enlarge, and so which network runs. By default 2, or what `size` needs."""
    size: str | None = None
    """A delivery size, as in 3840x2160. A picture of another shape is centred inside it."""
    unfiltered: tuple[str, ...] = ()
    """Channels and layers to treat as IDs, besides those that are known by name or type."""
    weights: Path | None = None
    """A file from `cleanplate train upscale2` or `upscale4`. By default, the shipped one."""

    @field_validator("size")
    @classmethod
    def _check_size(cls, size: str | None) -> str | None:
        if size is not None:
            _width_and_height(size)
        return size

    def weights_read(self) -> Sequence[Path]:
        return [weights_file(f"upscale{scale}", self.weights) for scale in (2, 4)]

    def region_of_definition(self, ctx: Context) -> Region:
        image = ctx.fetch("source")
        return self._enlargement(ctx, image).of(image.data_window)

    def regions_of_interest(self, ctx: Context) -> dict[str, Region]:
        return {"source": ctx.definition("source")}

    def render(self, ctx: Context) -> Image:
        image: Image = ctx.fetch("source")
        enlargement = self._enlargement(ctx, image)
        main = image.parts[0]
        enlargement.of(main.data_window | main.display_window)  # Refuses what is too large.
        if enlargement.display_window not in (None, enlargement.of(main.display_window)):
            ctx.note(f"the source is not of the shape of {self.size}, so it is centred with bars")
        labels = {image.locate(name)[1] for name in image.expand_channels(self.unfiltered)}
        labels |= {c for part in image.parts for c in part.channels if is_label(part, c)}
        done: dict[Channel, Samples] = {}
        if enlargement.across == enlargement.down == 1:
            labels = {channel for part in image.parts for channel in part.channels}
        elif main.colour and image.colour_space != DATA and not labels.intersection(main.picture):
            scale = self.scale or (2 if enlargement.zoom <= 2 else 4)
            done = enlarged_picture(image, trained(f"upscale{scale}", self.weights), enlargement)
        parts = tuple(_enlarged(part, enlargement, done, labels) for part in image.parts)
        stores = {channel.store for part in parts for channel in part.channels}
        return replace(image, parts=parts, nbytes=sum(store.nbytes for store in stores))

    def _enlargement(self, ctx: Context, image: Image) -> Enlargement:
        if not self.size:
            return Enlargement(self.scale or 2, self.scale or 2)
        width, height = (math.ceil(round(n * ctx.scale, 6)) for n in _width_and_height(self.size))
        return Enlargement.to_size(image.display_window, width, height)


def _width_and_height(size: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*[xX\u00d7]\s*([0-9]{1,9})\s*", size)
    if not match or not all(0 < int(side) <= LONGEST_SIDE for side in match.groups()):
        raise ValueError(f"'{size}' is not a size such as 3840x2160, up to {LONGEST_SIDE} a side")
    return int(match[1]), int(match[2])


def _enlarged(
    part: Part, enlargement: Enlargement, done: dict[Channel, Samples], labels: set[Channel]
) -> Part:
    window = enlargement.of(part.data_window)
    stores: dict[int, ArrayStore] = {}
    channels = []
    for channel in part.channels:
        index = 0
        if channel in done:
            samples = done[channel]
            index = part.colour.index(channel) if channel in part.colour else 0
        elif channel in labels:
            stored = part.stored([channel], part.data_window, keep=False)
            samples = nearest(stored, part.data_window, enlargement)
        else:
            samples = filtered(part, channel, enlargement)
        store = stores.setdefault(id(samples), ArrayStore(samples, window))
        channels.append(Channel(channel.name, samples.dtype, store, index))
    display_window = enlargement.display_window or enlargement.of(part.display_window)
    return replace(
        part, data_window=window, display_window=display_window, channels=tuple(channels)
    )
