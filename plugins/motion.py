"""Mesh flow for plugins, without the meshes."""

import numpy as np

from cleanplate.engine.contract.context import Context
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.mesh_flow import BACKGROUND, BACKWARD, FORWARD, MeshFlow
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.mesh import CELL, chain, mesh_shape, warp
from cleanplate.kernels.planes import resample


def aligned(ctx: Context, frame: int, source: str = "source", flow: str = "flow") -> Floats | None:
    """Another frame's linear RGB, moved so that its background lies over this frame's.

    It is (h, w, 3) over `ctx.region`, and NaN where that frame does not reach. It is None beyond
    a cut or the end of the shot. The node must need `source` on that frame, and `flow` up to it.
    """
    side, step = (FORWARD, 1) if frame > ctx.frame else (BACKWARD, -1)
    own: MeshFlow = ctx.fetch(flow)
    mesh = np.zeros_like(own.meshes[side, BACKGROUND])
    for start in range(ctx.frame, frame, step):
        link: MeshFlow = ctx.fetch(flow, start)
        if not link.linked[side]:
            return None
        mesh = chain(mesh, link.meshes[side, BACKGROUND])

    image: Image = ctx.fetch(source, frame)
    region, held, layout = ctx.region, image.data_window, own.layout
    cell = CELL * layout.factor
    corner = (region.top - layout.top) / cell, (region.left - layout.left) / cell
    fine = resample(mesh * layout.factor, mesh_shape(region.shape), 1 / layout.factor, *corner)
    fine[0] += region.left - held.left
    fine[1] += region.top - held.top
    planes = np.ascontiguousarray(np.moveaxis(image.linear(held), 2, 0))
    return np.moveaxis(warp(planes, fine, region.shape), 0, 2)
