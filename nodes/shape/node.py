"""Mattes that are drawn from a few points."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from cleanplate.engine.contract.context import Context
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.region import Region
from cleanplate.engine.values.types import IMAGE, MATTE
from cleanplate.nodes.analysis.plate_node import require_in_shot
from cleanplate.nodes.shape.drawing import curve_through, ellipse, polygon, strokes

_POINTS = {"box": (2, 2), "ellipse": (2, 2), "polygon": (3, 1000), "wire": (2, 1000)}
"""The least and most that each kind takes."""


class Shape(Node):
    """Draws a box, an ellipse, a polygon or a wire, with anti-aliased edges."""

    inputs = {"source": Input(IMAGE, "The plate, which gives the size and the frames.")}
    outputs = {"matte": MATTE}

    kind: Literal["box", "ellipse", "polygon", "wire"] = "box"
    """A wire is a smooth curve through the points."""
    points: tuple[Annotated[float, Field(ge=-1e5, le=1e5)], ...]
    """x and y of each point, in one list or in pairs. A box or an ellipse takes two opposite
    corners. Every key frame needs the same number."""
    width: float = Field(4, gt=0, le=1000)
    """A wire's width in pixels."""
    first: int | None = None
    """The matte is empty before this frame."""
    last: int | None = None
    """The matte is empty after this frame."""

    @field_validator("points", mode="before")
    @classmethod
    def _from_pairs(cls, points: object) -> object:
        if isinstance(points, list | tuple) and all(
            isinstance(pair, list | tuple) and len(pair) == 2 for pair in points
        ):
            return [number for pair in points for number in pair]
        return points

    @model_validator(mode="after")
    def _check(self) -> Self:
        least, most = _POINTS[self.kind]
        if len(self.points) % 2 or not least <= len(self.points) // 2 <= most:
            count = least if least == most else f"{least} to {most}"
            raise ValueError(
                f"this {self.kind} has {len(self.points)} numbers, "
                f"but needs x and y of {count} points"
            )
        if self.first is not None and self.last is not None and self.first > self.last:
            raise ValueError(f"its first frame, {self.first}, is after its last, {self.last}")
        return self

    def render(self, ctx: Context) -> Matte:
        plate = ctx.fetch("source")
        drawn = self._drawn(ctx, plate.data_window | plate.display_window)
        return Matte(drawn.region, drawn.alpha, plate.display_window)

    def _drawn(self, ctx: Context, window: Region) -> Matte:
        first = ctx.frame if self.first is None else self.first
        last = ctx.frame if self.last is None else self.last
        if len(ctx.shot) > 1 and (first > ctx.shot[-1] or last < ctx.shot[0]):
            require_in_shot(ctx, first if first > ctx.shot[-1] else last, "its range at frame")
        points = np.reshape(self.points, (-1, 2)) * ctx.scale
        if not first <= ctx.frame <= last:
            return polygon(points[:0], window)
        if self.kind == "wire":
            curve = curve_through(points)
            radii = np.full(len(curve) - 1, self.width * ctx.scale / 2)
            return strokes(curve[:-1], curve[1:], radii, window)
        if self.kind == "ellipse":
            return ellipse(points, window)
        if self.kind == "box":
            points = points.ravel()[[[0, 1], [2, 1], [2, 3], [0, 3]]]
        return polygon(points, window)
