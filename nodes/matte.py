"""Picks, combines and grows mattes."""

import math
from functools import reduce
from operator import or_

from pydantic import Field

from cleanplate.engine.contract.context import Context
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import Input, PortType
from cleanplate.engine.values import matte
from cleanplate.engine.values.image import Image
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
        if not self.invert and _looks_inverted(joined):
            ctx.note("it covers most of the frame and all of its edge; should it be inverted?")
        return (joined.inverted() if self.invert else joined).grown(self._radius(ctx))

    def _radius(self, ctx: Context) -> float:
        """Never rounded away: a margin that was asked for is still there in a proxy."""
        return max(self.grow * ctx.scale, 1) if self.grow else 0


def _looks_inverted(found: matte.Matte) -> bool:
    if found.region != found.display_window:
        return False
    alpha = found.alpha
    edge = min(alpha[[0, -1]].min(), alpha[:, [0, -1]].min())
    return bool(edge > 0.5 and alpha.min() < 0.5 < alpha.mean())
