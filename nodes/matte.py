"""Picks, combines and grows mattes."""

import math
from functools import reduce
from operator import or_

import numpy as np
from pydantic import Field

from cleanplate.engine.contract.context import Context
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import Input, PortType
from cleanplate.engine.values import matte
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.levels import with_true_black
from cleanplate.engine.values.region import Region
from cleanplate.engine.values.roto import matte_of
from cleanplate.engine.values.types import IMAGE, MATTE

# An image arrives whole, so that `channel` can still choose from it.
_MATTE_OR_IMAGE = PortType(
    "matte or image",
    accepts={MATTE.name: lambda value: value, IMAGE.name: lambda value: value, **IMAGE.accepts},
)


class Matte(Node):
    """Takes a matte from each input, joins them, then inverts and grows the result."""

    inputs = {"mattes": Input(_MATTE_OR_IMAGE, "Mattes, or images that hold one.", repeated=True)}
    outputs = {"matte": MATTE}

    channel: str | None = None
    """The channel or layer that holds the matte. By default alpha, or else the colour."""
    invert: bool = False
    """Swap inside and outside."""
    grow: float = Field(0, ge=0, le=1000)
    """Pixels to move the edge outward by, in all directions alike. Soft edges stay soft."""

    def region_of_definition(self, ctx: Context) -> Region:
        if self.invert:  # Only the inputs' values tell their display window.
            return self.render(ctx).region
        inputs = (ctx.definition("mattes", i) for i in range(ctx.connections("mattes")))
        return reduce(or_, inputs).grown(math.floor(self._radius(ctx)))

    def render(self, ctx: Context) -> matte.Matte:
        values = [ctx.fetch("mattes", index=i) for i in range(ctx.connections("mattes"))]
        joined = matte.Matte.union(
            [matte_of(v, self.channel) if isinstance(v, Image) else v for v in values]
        )
        if self.invert:
            joined = with_true_black(joined.inverted())
        elif doubt := _doubt(joined):
            ctx.note(doubt)
        return joined.grown(self._radius(ctx))

    def _radius(self, ctx: Context) -> float:
        """Never rounded away: a margin that was asked for is still there in a proxy."""
        return max(self.grow * ctx.scale, 1) if self.grow else 0


def _doubt(found: matte.Matte) -> str | None:
    """Why this may not be the matte that was meant."""
    window, alpha = found.display_window, found.alpha
    if alpha.size < window.width * window.height / 2:
        return None
    edge = np.concatenate([alpha[0], alpha[-1], alpha[:, 0], alpha[:, -1]])
    if np.mean(edge > 0.5) > 0.6 and alpha.min() < 0.5 < alpha.mean():
        return "it covers most of the frame and of its edge; should it be inverted?"
    if found.region & window == window and alpha.min() > 0:
        return "it covers every pixel of a frame; is it the right file and channel?"
    return None
