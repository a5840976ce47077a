"""What trackers need to know of the whole picture: its exposure, its motion and its cuts."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import Pass, PerFrame
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.mesh_flow import BACKGROUND, BACKWARD, FORWARD, Layout
from cleanplate.kernels.curve import decode, encode
from cleanplate.kernels.mesh import CELL
from cleanplate.kernels.proxy import unpack
from cleanplate.nodes.analysis.proxy import MakeProxy, Proxy, make_proxy, outside
from cleanplate.nodes.mesh_flow_estimate import MeshFlowEstimate

if TYPE_CHECKING:
    from cleanplate.nodes.mask_tracker.view import View

_ANALYSIS_SIZE = 256
_BLACK, _SAME_COLOUR = 0.1, 0.025


class MakeWholeProxy(MakeProxy):
    """With nothing masked."""

    def frames_needed(self, ctx: Context) -> Needs:
        return dict.fromkeys(("layout", "source"), (ctx.frame,))

    def compute(self, ctx: Context) -> Proxy:
        layout: Layout = ctx.fetch("layout")
        plate: Image = ctx.fetch("source")
        return make_proxy(plate, outside(plate, layout.in_file(layout.bounds)), layout)


class FindLinks(PerFrame[tuple[bool, bool]]):
    """Before a plain screen, one fast subject is all the structure there is, and looks like a cut.

    A false cut would end a track, so one that leaves most colours in place is not believed.
    """

    detected: bool

    def frames_needed(self, ctx: Context) -> Needs:
        return {"layers": (ctx.frame,), "proxy": range(ctx.frame - 1, ctx.frame + 2)}

    def compute(self, ctx: Context) -> tuple[bool, bool]:
        before, after = (
            bool(ctx.fetch("layers").linked[_side(way)])
            or (
                self.detected and ctx.frame + way in ctx.shot and _mostly_kept(ctx, ctx.frame + way)
            )
            for way in (-1, 1)
        )
        return before, after


def _mostly_kept(ctx: Context, other: int) -> bool:
    proxies: list[Proxy] = [ctx.fetch("proxy", frame) for frame in (ctx.frame, other)]
    first, second = (
        encode(decode(unpack(proxy.packed)[0], proxy.exposure), proxies[0].exposure)
        for proxy in proxies
    )
    lit = np.maximum(first, second).max(axis=0) > _BLACK
    kept = np.abs(first - second).max(axis=0) < _SAME_COLOUR
    return bool((kept & lit).sum() > lit.sum() / 2)


def shot_passes(cuts: tuple[int, ...] | None) -> Mapping[str, Pass]:
    estimate = MeshFlowEstimate.model_construct(
        analysis_size=_ANALYSIS_SIZE, quality="draft", cuts=cuts
    )
    return {
        **estimate.passes(),
        "proxy": MakeWholeProxy(),
        "links": FindLinks(detected=cuts is None),
    }


def view_needs(frames: Iterable[int]) -> Needs:
    return dict.fromkeys(("source", "proxy"), tuple(frames))


def view_of(ctx: Context, frame: int) -> View:
    from cleanplate.nodes.mask_tracker.view import View

    return View(ctx.fetch("source", frame), ctx.fetch("proxy", frame).exposure)


def is_linked(ctx: Context, frame: int, direction: int) -> bool:
    """Whether the next frame that way is of the same shot."""
    return bool(ctx.fetch("links", frame)[_side(direction)])


def is_damaged(ctx: Context, frame: int) -> bool:
    return bool(ctx.fetch("layers", frame).damaged)


def camera_motion(ctx: Context, points: np.ndarray, start: int, end: int) -> np.ndarray:
    """How far the background under (n, 2) points moves between two frames."""
    layout: Layout = ctx.fetch("layout")
    direction = 1 if end > start else -1
    moved = points
    for frame in range(start, end, direction):
        mesh = ctx.fetch("layers", frame).meshes[_side(direction), BACKGROUND]
        vertex = (moved - (layout.left, layout.top)) / (CELL * layout.factor)
        columns, rows = np.clip(np.round(vertex), 0, np.array(mesh.shape[:0:-1]) - 1).astype(int).T
        moved = moved + layout.factor * mesh[:, rows, columns].T
    return np.asarray(moved - points)


def _side(direction: int) -> int:
    return FORWARD if direction > 0 else BACKWARD
