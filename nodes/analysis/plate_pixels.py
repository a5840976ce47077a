"""The plate's pixels on the render's device. On a GPU, a frame goes up once and stays."""

from cleanplate.engine.contract.context import Context
from cleanplate.engine.devices.device import current
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region
from cleanplate.kernels.arrays import upload, zeros
from cleanplate.kernels.kernel import Floats

_FEWEST_KEPT = 4
"""With room for fewer frames than this, only the crops that are asked for go up."""


def linear_on_device(ctx: Context, frame: int, region: Region) -> Floats:
    """As `Image.linear`, of the input `source`. The result may be shared: never change it."""
    frames = current().frames
    plate: Image = ctx.fetch("source", frame, None if frames else region)
    window = plate.data_window
    if not frames or _FEWEST_KEPT * 12 * window.width * window.height > frames.budget:
        return upload(plate.linear(region))
    whole = frames.get(ctx.key("source", frame), lambda: upload(plate.linear(window)))
    if (shared := region & window) == region:
        return whole[region.within(window)]
    pixels: Floats = zeros((*region.shape, 3), whole)
    if shared:
        pixels[shared.within(region)] = whole[shared.within(window)]
    return pixels
