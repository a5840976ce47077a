"""The frames that filling one frame may depend on."""

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.nodes.analysis.chain import chain_needs
from cleanplate.nodes.analysis.proxy import MATTES
from cleanplate.nodes.propagate.settings import Steering

_ROUNDING = 64


def propagation_needs(ctx: Context, steering: Steering, ahead: int = 0) -> Needs:
    """A key frame may lie anywhere behind, and up to `ahead` frames in front."""
    frames = ctx.shot
    if steering.reach is not None:
        # Rounded up, so that neighbours declare the same range and the host handles it once.
        count = ctx.frame - ctx.shot.start + max(steering.reach, ahead) + 1
        frames = ctx.shot[: -(-count // _ROUNDING) * _ROUNDING]
    return {
        **dict.fromkeys(("layout", *MATTES), (ctx.frame,)),
        **dict.fromkeys(("source", "proxy", "pyramid"), frames),
        **chain_needs(ctx, frames),
    }
