"""Points out holes whose fill cannot be what was meant. It is run on key frames only."""

from collections.abc import Iterable, Sequence
from itertools import chain

from cleanplate.engine.contract.context import Context
from cleanplate.engine.errors import GraphError
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.matte import Matte
from cleanplate.kernels.proxy import unpack


def check_hole(
    ctx: Context, plate: Image, hole: Matte, extras: Sequence[str], frames: Iterable[int]
) -> None:
    """`frames` are those that it may be filled from."""
    proxies = (ctx.fetch("proxy", frame) for frame in chain([ctx.frame], frames))
    if not any(unpack(proxy.packed)[1].any() for proxy in proxies):
        raise GraphError(
            "there is nothing to fill from: on every frame, every pixel is under a matte or is NaN"
        )
    alpha = plate.parts[0].alpha
    if not alpha or alpha.name in extras:
        return
    if plate.channel(alpha.name, hole.region)[hole.alpha > 0].min() < 0.99:
        ctx.note(
            f"the plate is not opaque under the mask; to fill that, add {alpha.name} to channels"
        )
