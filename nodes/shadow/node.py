"""The Shadow node."""

from collections.abc import Iterator, Mapping

import numpy as np

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import Pass
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.mesh_flow import BACKWARD, FORWARD, Layout
from cleanplate.engine.values.region import Region
from cleanplate.engine.values.types import MATTE, MESH_FLOW
from cleanplate.kernels.planes import enlarge
from cleanplate.kernels.proxy import Flags
from cleanplate.nodes.analysis.chain import LINK_PASSES
from cleanplate.nodes.analysis.distance import distance_from
from cleanplate.nodes.analysis.plate_node import PLATE_INPUTS, PlateNode
from cleanplate.nodes.shadow.casting import Cast, FindCast

_NEIGHBOURS = 6
_AGREEING = 0.4
"""A pixel is also shaded if more than this share of the neighbouring frames find it so."""
_MARGIN = 3.5
"""Proxy pixels, for the faint edge and for the gap between the mask and what can be compared."""


class Shadow(PlateNode):
    """Adds to a mask the shadow that its subject casts, where other frames show the ground lit."""

    inputs = {**PLATE_INPUTS, "flow": Input(MESH_FLOW, "The completed motion.")}
    outputs = {"matte": MATTE}

    def passes(self) -> Mapping[str, Pass]:
        return {**super().passes(), **LINK_PASSES, "cast": FindCast()}

    def frames_needed(self, ctx: Context) -> Needs:
        near = range(ctx.frame - _NEIGHBOURS, ctx.frame + _NEIGHBOURS + 1)
        return {"layout": (ctx.frame,), "mask": (ctx.frame,), "cast": near, "flow": near}

    def region_of_definition(self, ctx: Context) -> Region:
        return self.render(ctx).region

    def render(self, ctx: Context) -> Matte:
        layout: Layout = ctx.fetch("layout")
        mask: Matte = ctx.fetch("mask")
        own: Cast = ctx.fetch("cast")
        shaded = np.zeros(layout.bounds.shape, np.bool_)
        shaded[*own.places[1:]] = True
        if len(own.subjects):
            votes = [_carried(other, own, layout) for other in _neighbours(ctx)]
            shaded |= np.sum(votes, axis=0) > _AGREEING * len(votes)
        if not shaded.any():
            return mask
        near = Region.around(shaded).grown(int(_MARGIN) + 2) & layout.bounds
        region = layout.in_file(near)
        away = distance_from(shaded[near.within(layout.bounds)])
        alpha = enlarge(away[None], region.shape, layout.factor)[0] <= _MARGIN
        return Matte.union([mask, Matte.from_array(alpha, region, mask.display_window)])


def _neighbours(ctx: Context) -> Iterator[Cast]:
    """As far as the cuts."""
    for side, direction in ((BACKWARD, -1), (FORWARD, 1)):
        for frame in range(ctx.frame, ctx.frame + direction * _NEIGHBOURS, direction):
            if not ctx.fetch("flow", frame).linked[side]:
                break
            yield ctx.fetch("cast", frame + direction)


def _carried(other: Cast, own: Cast, layout: Layout) -> Flags:
    """Another frame's shadows, each moved as its subject has moved."""
    shaded = np.zeros(layout.bounds.shape, np.bool_)
    if other.places.size:
        moves = own.subjects[None, :, :2] - other.subjects[:, None, :2]
        lengths = np.hypot(*moves.transpose(2, 0, 1))
        each, nearest = np.arange(len(moves)), lengths.argmin(axis=1)
        is_same = lengths[each, nearest] < 2 * other.subjects[:, 2]
        subject, y, x = other.places[:, is_same[other.places[0]]]
        right, down = np.rint(moves[each, nearest][subject].T).astype(np.int32)
        y, x = y + down, x + right
        inside = (y >= 0) & (y < layout.height) & (x >= 0) & (x < layout.width)
        shaded[y[inside], x[inside]] = True
    return shaded
