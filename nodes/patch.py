"""A fill on its own, for a compositor to lay over the plate."""

import numpy as np

from cleanplate.engine.contract.context import Context
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.values.fill import Fill
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.types import FILL, IMAGE


class Patch(Node):
    """The fill as premultiplied RGBA. Laid over the plate, it gives the cleaned frame."""

    inputs = {"fill": Input(FILL, "The fill.")}
    outputs = {"image": IMAGE}

    def render(self, ctx: Context) -> Image:
        fill: Fill = ctx.fetch("fill")
        planes = (*(fill.colour[..., channel] * fill.alpha for channel in range(3)), fill.alpha)
        stored = fill.plate.parts[0].colour[0].type
        return fill.plate.with_only(
            dict(zip("RGBA", planes, strict=True)),
            fill.region,
            np.float16 if stored == np.float16 else np.float32,
        )
