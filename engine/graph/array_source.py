"""Brings arrays into a graph, as a reader brings files."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cleanplate.engine.contract.context import Context
from cleanplate.engine.contract.node import Node
from cleanplate.engine.errors import CleanplateError, GraphError
from cleanplate.engine.media.colour import ColourSpace, assumed_linear, assumed_srgb, named_space
from cleanplate.engine.media.proxy import scaled
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region
from cleanplate.engine.values.types import IMAGE


class ArraySource(Node):
    """Pictures in memory. Their contents are its cache key."""

    outputs = {"image": IMAGE}

    pictures: tuple[Any, ...]
    """An (h, w) or (h, w, n) array for each frame."""
    first: int | None = 1
    """The first frame's number. With None, the one picture is a still."""
    channels: tuple[str, ...] | None = None
    """By default Y, YA, RGB or RGBA."""
    colour_space: str | None = None
    """By default, sRGB for integers and scene-linear for floats."""

    def time_domain(self, inputs: Sequence[range | None]) -> range | None:
        if self.colour_space:
            named_space(self.colour_space)
        for picture in self.pictures[:1]:
            Image.from_array(picture, self.channels)
        return None if self.first is None else range(self.first, self.first + len(self.pictures))

    def region_of_definition(self, ctx: Context) -> Region:
        return self.render(ctx).data_window

    def render(self, ctx: Context) -> Image:
        index = 0 if self.first is None else ctx.frame - self.first
        if not 0 <= index < len(self.pictures):
            raise CleanplateError(f"it has frames {ctx.shot[0]}-{ctx.shot[-1]} only")
        pixels = np.ascontiguousarray(self.pictures[index]).view()
        pixels.flags.writeable = False  # They are the caller's.
        # Put off, since a matte needs no colour space and may be of any type.
        image = Image.from_array(pixels, self.channels)
        image = replace(image, find_colour_space=partial(self._space, pixels.dtype))
        return scaled(image, ctx.scale, ctx.memo)

    def _space(self, stored: np.dtype[Any]) -> ColourSpace:
        if stored.kind == "i" or stored == np.uint64:
            raise GraphError(f"a picture of {stored} has no white; give uint8, uint16 or floats")
        if self.colour_space:
            return named_space(self.colour_space)
        return assumed_srgb() if stored.kind == "u" else assumed_linear()
