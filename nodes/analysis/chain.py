"""Follows vertices from frame to frame, through skip links anchored to the shot."""

import numpy as np

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import PerFrame
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.values.mesh_flow import BACKGROUND, BACKWARD, FORWARD, Layout, MeshFlow
from cleanplate.engine.values.region import Region
from cleanplate.kernels.arrays import resident, upload
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.mesh import chain, mesh_shape
from cleanplate.kernels.solver.pyramid import Pyramid
from cleanplate.kernels.solver.solve import realign

LEVELS = 10
_STIFFNESS = 0.6

Links = tuple[Floats | None, Floats | None]
"""The background's mesh, backward and forward. None across a cut or an end of the shot."""


def fetch_flow(ctx: Context, frame: int) -> MeshFlow:
    flow: MeshFlow = ctx.fetch("flow", frame)
    layout: Layout = ctx.fetch("layout")
    if flow.layout != layout:
        raise CleanplateError("its flow was made with another analysis_size or size of plate")
    return flow


def _link(
    ctx: Context, level: int, frame: int, side: int, layer: int = BACKGROUND
) -> Floats | None:
    if level:
        links: Links = ctx.fetch(f"link{level}", frame)
        return links[side]
    flow: MeshFlow = ctx.fetch("flow", frame)
    return resident(flow.meshes)[side, layer] if flow.linked[side] else None


class MakeLinks(PerFrame[Links]):
    """Spans of 2 ** level frames, from the frames that lie a whole number of them into the shot."""

    level: int

    def frames_needed(self, ctx: Context) -> Needs:
        half = 2 ** (self.level - 1)
        below = f"link{self.level - 1}" if self.level > 1 else "flow"
        return {below: range(ctx.frame - half, ctx.frame + half + 1, half)}

    def compute(self, ctx: Context) -> Links:
        return self._span(ctx, BACKWARD, -1), self._span(ctx, FORWARD, 1)

    def _span(self, ctx: Context, side: int, direction: int) -> Floats | None:
        below = self.level - 1
        if (first := _link(ctx, below, ctx.frame, side)) is None:
            return None
        second = _link(ctx, below, ctx.frame + direction * 2**below, side)
        return None if second is None else chain(first, second)


LINK_PASSES = {f"link{level}": MakeLinks(level=level) for level in range(1, LEVELS + 1)}


def chain_needs(ctx: Context, frames: range) -> Needs:
    """What a `Chain` may fetch while it stays within `frames`."""
    links = {
        name: range(frames.start + (ctx.shot.start - frames.start) % step, frames.stop, step)
        for name, step in ((name, 2**links.level) for name, links in LINK_PASSES.items())
    }
    return {"flow": frames, **links}


class Chain:
    """The mesh from a crop of this frame's proxy to the whole proxy of the frame it has reached."""

    def __init__(self, ctx: Context, crop: Region, layer: int = BACKGROUND) -> None:
        self._ctx = ctx
        self._layer = layer
        self.frame = ctx.frame
        start = np.empty((2, *mesh_shape(crop.shape)), np.float32)
        start[0], start[1] = crop.left, crop.top
        self.mesh = upload(start)

    def advance(self, goal: int) -> bool:
        """Moves to `goal`, or as near as it can get without crossing a cut."""
        side, direction = (FORWARD, 1) if goal > self.frame else (BACKWARD, -1)
        top_level = LEVELS if self._layer == BACKGROUND else 0
        while distance := abs(goal - self.frame):
            position = self.frame - self._ctx.shot.start
            for level in range(min(top_level, distance.bit_length() - 1), -1, -1):
                if position % 2**level:
                    continue
                if (link := _link(self._ctx, level, self.frame, side, self._layer)) is not None:
                    self.mesh = chain(self.mesh, link)
                    self.frame += direction * 2**level
                    break
            else:
                return False
        return True

    def line_up(self, picture: Pyramid, steps: tuple[int, ...]) -> Floats:
        """Corrects the mesh to what the crop shows, and gives it. Later steps go on from it."""
        theirs = self._ctx.fetch("pyramid", self.frame)[: len(picture)]
        self.mesh, _ = realign(picture, theirs, self.mesh, steps, _STIFFNESS)
        return self.mesh


def mesh_to(ctx: Context, crop: Region, picture: Pyramid, frame: int) -> Floats | None:
    """The background's mesh from a crop to any frame, unless a cut lies between.

    `picture` is what the crop shows. Aligning it to that frame takes out the chain's drift.
    """
    walk = Chain(ctx, crop)
    if not walk.advance(frame):
        return None
    if frame == ctx.frame:
        return walk.mesh
    return realign(picture, ctx.fetch("pyramid", frame)[:3], walk.mesh, (2, 2, 3), 2.0)[0]
