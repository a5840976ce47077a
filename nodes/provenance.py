"""Where a fill came from, as a layer."""

from cleanplate.engine.contract.context import Context
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.values.fill import Fill
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.types import FILL, IMAGE


class Provenance(Node):
    """The float layer `provenance`: `confidence`, `source_frame`, `synthesised` and `filled`.

    All four are zero outside the fill.
    """

    inputs = {"fill": Input(FILL, "The fill.")}
    outputs = {"image": IMAGE}

    def render(self, ctx: Context) -> Image:
        fill: Fill = ctx.fetch("fill")
        planes = {
            "confidence": fill.confidence,
            "source_frame": fill.source_frame,
            "synthesised": fill.unseen,
            "filled": fill.alpha,
        }
        layer = {f"provenance.{name}": plane * (fill.alpha > 0) for name, plane in planes.items()}
        return fill.plate.with_only(layer, fill.region, data=True)
