"""Mesh flow as the motion vectors that compositing programs read."""

from cleanplate.engine.contract.context import Context
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.mesh_flow import BACKGROUND, BACKWARD, FORWARD, MeshFlow
from cleanplate.engine.values.types import IMAGE, MESH_FLOW
from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.analysis.dense import dense_motion


class MotionVectors(Node):
    """The background's motion as Nuke's `forward.u`, `forward.v`, `backward.u` and `backward.v`.

    They are float, in pixels, with v up, and zero across a cut.
    """

    inputs = {"source": Input(IMAGE, "The plate."), "flow": Input(MESH_FLOW, "Its motion.")}
    outputs = {"image": IMAGE}

    def render(self, ctx: Context) -> Image:
        plate: Image = ctx.fetch("source")
        flow: MeshFlow = ctx.fetch("flow")
        planes: dict[str, Floats] = {}
        for name, side in (("forward", FORWARD), ("backward", BACKWARD)):
            right, down = dense_motion(
                flow.meshes[side, BACKGROUND], flow.layout, plate.data_window
            )
            planes |= {f"{name}.u": right, f"{name}.v": -down}
        return plate.with_only(planes, plate.data_window, data=True)
