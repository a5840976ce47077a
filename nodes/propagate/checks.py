"""Points out holes whose fill cannot be what was meant."""

from collections.abc import Sequence

from cleanplate.engine.contract.context import Context
from cleanplate.engine.errors import GraphError
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.matte import Matte
from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.propagate.target import Target


def require_something(target: Target, covered: Floats) -> None:
    """`covered` is what other frames give. With none of that or of its own, a fill is black."""
    if not (target.visible.any() or covered.any()):
        raise GraphError(
            "there is nothing to fill from: around the hole, and on every frame that it may draw "
            "on, every pixel is under a matte or is NaN"
        )


def note_transparency(ctx: Context, plate: Image, hole: Matte, extras: Sequence[str]) -> None:
    alpha = plate.parts[0].alpha
    if not alpha or alpha.name in extras:
        return
    if plate.channel(alpha.name, hole.region)[hole.alpha > 0].min() < 0.99:
        ctx.note(
            f"the plate is not opaque under the mask; to fill that, add {alpha.name} to channels"
        )
