"""What every node that analyses a masked plate has in common."""

from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from cleanplate.engine.contract.context import Context
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.passes import Pass
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.values.types import IMAGE, MATTE
from cleanplate.nodes.analysis.proxy import FindLayout, MakeProxy, MakePyramid

Quality = Literal["draft", "normal", "best"]

PLATE_INPUTS = {
    "source": Input(IMAGE, "The plate."),
    "mask": Input(MATTE, "What to remove."),
    "holdout": Input(MATTE, "Foreground that is kept, and is never a source.", optional=True),
    "surface": Input(MATTE, "The only place to take motion and pixels from.", optional=True),
}


def require_in_shot(ctx: Context, frame: int, what: str) -> None:
    if frame not in ctx.shot:
        raise CleanplateError(f"{what} {frame} is outside the shot, {ctx.shot[0]}-{ctx.shot[-1]}")


class PlateNode(Node):
    analysis_size: int = Field(480, ge=64, le=4096)
    """Analysis reduces the plate by the greatest whole factor that leaves about this width of a
    16:9 frame, or as many pixels. Mesh vertices are 8 of those pixels apart. Nodes that share a
    mesh flow need the same value."""

    def passes(self) -> Mapping[str, Pass]:
        return {
            "layout": FindLayout(size=self.analysis_size),
            "proxy": MakeProxy(),
            "pyramid": MakePyramid(),
        }
