"""Maps that pin a reference frame to the moving background."""

from collections.abc import Mapping

import numpy as np

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import Pass
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.mesh_flow import Layout
from cleanplate.engine.values.types import IMAGE, MESH_FLOW
from cleanplate.nodes.analysis.chain import LINK_PASSES, chain_needs, mesh_to
from cleanplate.nodes.analysis.dense import dense_motion
from cleanplate.nodes.analysis.plate_node import PLATE_INPUTS, PlateNode, require_in_shot


class STMap(PlateNode):
    """For each pixel, where its background lies on the reference frame, in float32 R and G.

    (0, 0) is the display window's bottom left corner and (1, 1) its top right. A is 1, except on
    frames that a cut parts from the reference, which map to themselves.
    """

    inputs = {**PLATE_INPUTS, "flow": Input(MESH_FLOW, "The completed motion.")}
    outputs = {"image": IMAGE}

    reference: int | None = None
    """The frame that the maps point into. By default, the shot's first."""

    def passes(self) -> Mapping[str, Pass]:
        return {**super().passes(), **LINK_PASSES}

    def frames_needed(self, ctx: Context) -> Needs:
        return {
            **dict.fromkeys(("source", "layout"), (ctx.frame,)),
            "pyramid": (ctx.frame, self._reference(ctx)),
            **chain_needs(ctx, ctx.shot),
        }

    def render(self, ctx: Context) -> Image:
        plate: Image = ctx.fetch("source")
        layout: Layout = ctx.fetch("layout")
        region, display = plate.data_window, plate.display_window
        mesh = mesh_to(ctx, layout.bounds, ctx.fetch("pyramid"), self._reference(ctx))
        y, x = np.indices(region.shape, np.float32) + 0.5
        if mesh is not None:
            x, y = dense_motion(mesh, layout, region) + np.stack([x, y])
        planes = {
            "R": (x + (region.left - display.left)) / display.width,
            "G": 1 - (y + (region.top - display.top)) / display.height,
            "B": np.zeros_like(x),
            "A": np.full_like(x, mesh is not None),
        }
        return plate.with_only(planes, region, data=True)

    def _reference(self, ctx: Context) -> int:
        if self.reference is None:
            return ctx.shot[0]
        require_in_shot(ctx, self.reference, "the reference frame")
        return self.reference
