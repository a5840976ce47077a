"""Gives a fill the plate's grain."""

from dataclasses import replace
from functools import reduce
from operator import or_

import numpy as np
from pydantic import Field

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.values.fill import Fill
from cleanplate.engine.values.mesh_flow import BACKGROUND, BACKWARD, FORWARD, Layout
from cleanplate.engine.values.region import Region
from cleanplate.engine.values.types import FILL, MESH_FLOW
from cleanplate.kernels.arrays import download, upload, zeros
from cleanplate.kernels.curve import decode, encode
from cleanplate.kernels.grain import BLOCK, MARGIN, Grain, measure_grain, regrain
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.mesh import CELL
from cleanplate.kernels.proxy import Flags, unpack
from cleanplate.nodes.analysis.chain import fetch_flow
from cleanplate.nodes.analysis.pieces import islands, piece_size, pieces
from cleanplate.nodes.analysis.plate_node import PLATE_INPUTS, PlateNode
from cleanplate.nodes.analysis.plate_pixels import linear_on_device
from cleanplate.nodes.analysis.proxy import Proxy

_MOST_BLOCKS = 320
_AROUND = 96
"""Pixels beyond each hole's bounds in which grain is measured, if enough of them are visible."""
_BAND = 64


class Regrain(PlateNode):
    """Measures the grain around a fill, and replaces what the fill lost or would hold still."""

    inputs = {
        **PLATE_INPUTS,
        "fill": Input(FILL, "The fill."),
        "flow": Input(MESH_FLOW, "Motion, by which grain is told from fine texture.", True),
    }
    outputs = {"fill": FILL}

    amount: float = Field(1, ge=0, le=2)
    """How much of the change to make."""

    def frames_needed(self, ctx: Context) -> Needs:
        near = range(ctx.frame - 1, ctx.frame + 2)
        own = dict.fromkeys(("fill", "flow", "layout"), (ctx.frame,))
        return {**own, "source": near, "proxy": near}

    def render(self, ctx: Context) -> Fill:
        fill: Fill = ctx.fetch("fill")
        if not (self.amount and (wanted := fill.alpha > 0).any()):
            return fill
        exposure = ctx.fetch("proxy").exposure
        holes = [hole.moved(fill.region.left, fill.region.top) for hole in islands(wanted, BLOCK)]
        grain = _measure(ctx, [hole.grown(_AROUND) for hole in holes], exposure)
        if grain is None:
            return fill
        smooth = upload(fill.colour)
        colour = zeros(smooth.shape, smooth)
        for piece in pieces(wanted, piece_size(256, smooth)):
            part = piece.moved(fill.region.left, fill.region.top)
            wider = part.grown(MARGIN) & fill.region
            index = wider.within(fill.region)
            picture = encode(smooth[index].transpose(2, 0, 1), exposure)
            weight = upload(wanted[index]).astype(np.float32)
            regrain(picture, weight, grain, (wider.top, wider.left), ctx.frame, self.amount)
            rows, columns = part.within(wider)
            renewed = decode(picture[:, rows, columns], exposure).transpose(1, 2, 0)
            # Grain adds no negative light to a plate that has none.
            floor = np.minimum(smooth[part.within(fill.region)], 0)
            colour[part.within(fill.region)] = np.maximum(renewed, floor)
        return replace(fill, colour=download(colour))


def _measure(ctx: Context, around: list[Region], exposure: float) -> Grain | None:
    window = ctx.fetch("source").data_window
    # With no other frame to compare, only a plain area shows the grain, wherever it is.
    alone = len(ctx.shot) == 1 or not ctx.connections("flow")
    for regions in ([region & window for region in around], [window])[alone:]:
        corners = _grid(regions)
        corners = corners[:, _visible(ctx, ctx.frame, corners)]
        if corners.shape[1] >= 40:
            break
    if not corners.size:
        return None
    frame, moved = _partners(ctx, corners)
    if frame is None or np.count_nonzero(shared := _visible(ctx, frame, moved)) < 4:
        return measure_grain(_blocks(ctx, ctx.frame, corners, exposure), None)
    blocks = _blocks(ctx, ctx.frame, corners[:, shared], exposure)
    return measure_grain(blocks, _blocks(ctx, frame, moved[:, shared], exposure))


def _grid(regions: list[Region]) -> np.ndarray:
    """The tops and lefts of evenly spread blocks that lie in any of the regions."""
    bounds = reduce(or_, regions)
    area = min(sum(each.width * each.height for each in regions), bounds.width * bounds.height)
    step = max(BLOCK // 2, round((area / _MOST_BLOCKS) ** 0.5))
    tops, lefts = (
        np.arange(start, end - BLOCK + 1, step)
        for start, end in ((bounds.top, bounds.bottom), (bounds.left, bounds.right))
    )
    inside = np.zeros((len(tops), len(lefts)), np.bool_)
    for region in regions:
        down = slice(*tops.searchsorted([region.top, region.bottom - BLOCK + 1]))
        inside[down, slice(*lefts.searchsorted([region.left, region.right - BLOCK + 1]))] = True
    rows, columns = inside.nonzero()
    return np.stack([tops[rows], lefts[columns]])


def _partners(ctx: Context, corners: np.ndarray) -> tuple[int | None, np.ndarray]:
    """A neighbouring frame and the same blocks in it, to the whole pixel, which keeps its grain."""
    if ctx.connections("flow"):
        flow = fetch_flow(ctx, ctx.frame)
        layout = flow.layout
        origin = np.array([[layout.top], [layout.left]])
        row, column = np.rint((corners + BLOCK / 2 - origin) / (layout.factor * CELL)).astype(int)
        for side, frame in ((FORWARD, ctx.frame + 1), (BACKWARD, ctx.frame - 1)):
            if flow.linked[side]:
                motion = flow.meshes[side, BACKGROUND][::-1, row, column] * layout.factor
                return frame, corners + np.rint(motion).astype(int)
    return None, corners


def _visible(ctx: Context, frame: int, corners: np.ndarray) -> Flags:
    """Whether each block, given by its top and left, is wholly visible."""
    layout: Layout = ctx.fetch("layout")
    proxy: Proxy = ctx.fetch("proxy", frame)
    hidden = np.pad(unpack(proxy.packed)[1] < 1, 1, constant_values=True)
    steps = np.arange(0, BLOCK + layout.factor, layout.factor).clip(0, BLOCK - 1)
    y = ((corners[0, :, None] + steps - layout.top) // layout.factor).clip(-1, layout.height) + 1
    x = ((corners[1, :, None] + steps - layout.left) // layout.factor).clip(-1, layout.width) + 1
    visible: Flags = ~hidden[y[:, :, None], x[:, None]].any(axis=(1, 2))
    return visible


def _blocks(ctx: Context, frame: int, corners: np.ndarray, exposure: float) -> Floats:
    """Read a band of rows at a time, so that the file's rows between the holes are not decoded."""
    cuts = []
    bands = (corners[0] - corners[0].min()) // _BAND
    for band in np.unique(bands):
        own = corners[:, bands == band]
        (top, left), (bottom, right) = own.min(axis=1), own.max(axis=1) + BLOCK
        pixels = linear_on_device(ctx, frame, Region(int(left), int(top), int(right), int(bottom)))
        y, x = upload((own - [[top], [left]])[..., None] + np.arange(BLOCK))
        cuts.append(pixels[y[:, :, None], x[:, None]].transpose(0, 3, 1, 2))
    return download(encode(np.concatenate(cuts), exposure))[bands.argsort(kind="stable").argsort()]
