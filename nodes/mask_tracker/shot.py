"""What trackers need to know of the whole picture: its exposure, its motion and its cuts."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import Pass
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.mesh_flow import BACKGROUND, BACKWARD, FORWARD, Layout
from cleanplate.kernels.mesh import CELL
from cleanplate.nodes.analysis.proxy import MakeProxy, Proxy, make_proxy
from cleanplate.nodes.mesh_flow_estimate import MeshFlowEstimate

if TYPE_CHECKING:
    from cleanplate.nodes.mask_tracker.view import View

_ANALYSIS_SIZE = 256


class MakeWholeProxy(MakeProxy):
    """With nothing masked."""

    def frames_needed(self, ctx: Context) -> Needs:
        return dict.fromkeys(("layout", "source"), (ctx.frame,))

    def compute(self, ctx: Context) -> Proxy:
        layout: Layout = ctx.fetch("layout")
        plate: Image = ctx.fetch("source")
        whole = layout.in_file(layout.bounds)
        hidden = np.ones(whole.shape, np.bool_)
        hidden[(plate.data_window & whole).within(whole)] = False
        return make_proxy(plate, hidden, layout)


def shot_passes(cuts: tuple[int, ...] | None) -> Mapping[str, Pass]:
    estimate = MeshFlowEstimate.model_construct(
        analysis_size=_ANALYSIS_SIZE, quality="draft", cuts=cuts
    )
    return {**estimate.passes(), "proxy": MakeWholeProxy()}


def view_needs(frames: Iterable[int]) -> Needs:
    return dict.fromkeys(("source", "proxy"), tuple(frames))


def view_of(ctx: Context, frame: int) -> "View":
    from cleanplate.nodes.mask_tracker.view import View

    return View(ctx.fetch("source", frame), ctx.fetch("proxy", frame).exposure)


def is_linked(ctx: Context, frame: int, direction: int) -> bool:
    """Whether the next frame that way is of the same shot."""
    return bool(ctx.fetch("layers", frame).linked[_side(direction)])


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
