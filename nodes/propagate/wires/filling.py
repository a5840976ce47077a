"""Bridges each wire from its sides, and adds the detail that other frames get right."""

from collections.abc import Sequence
from functools import partial
from itertools import batched

import numpy as np

from cleanplate.engine.contract.context import Context
from cleanplate.engine.values.fill import Fill
from cleanplate.kernels.curve import decode, encode
from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.propagate.settings import Steering
from cleanplate.nodes.propagate.source import read_region
from cleanplate.nodes.propagate.target import Target
from cleanplate.nodes.propagate.wires.finding import Wires
from cleanplate.nodes.propagate.wires.judging import judge
from cleanplate.nodes.propagate.wires.views import views_of

_MOST_CONFIDENCE = 0.99
"""More is for an artist's paint."""


def fill_wires(ctx: Context, wires: Wires, target: Target, steering: Steering, fill: Fill) -> None:
    """In place. `target` is around the whole hole."""
    bridges, points = wires.bridges, wires.points
    x, y = (wires.places - (fill.region.left, fill.region.top)).T
    views = list(views_of(ctx, wires, target, steering))
    real = encode(wires.colour, target.exposure)
    seen = [encode(view.read(points), view.donor.proxy.exposure) for view in views]
    weights = bridges.weights(real[bridges.sides])
    verdict = judge(wires, weights, real, views, seen)
    shares = verdict.shares

    def parts(own: Floats, others: Sequence[Floats]) -> tuple[Floats, Floats]:
        """The bridge, and what the views show beyond it once they are joined to its sides."""
        smooth = bridges.interpolate(own[bridges.sides], weights)
        detail = np.zeros_like(smooth)
        for view, share, other in zip(views, shares, others, strict=True):
            at = view.bridged.nonzero()[0]
            sides = bridges.sides[..., at]
            near = bridges.nearness[..., at] * view.clear[sides]
            step = np.einsum("dspc,dsp->pc", (own - other).take(sides, axis=0), near)
            shown = other[bridges.pixels[at]] + step / near.sum(axis=(0, 1))[:, None]
            detail[at] += share[at, None] * (shown - smooth[at])
        return smooth, detail

    smooth, detail = parts(real, seen)
    trust = verdict.trust(detail)[:, None]
    colour = np.maximum(smooth + trust * detail, np.minimum(smooth, 0))
    fill.colour[y, x] = decode(colour, target.exposure)
    for names in batched(fill.extra, 3, strict=False):
        own = points.read(partial(read_region, fill.plate, channels=names))
        smooth, detail = parts(own, [view.read(points, names) for view in views])
        for name, values in zip(names, (smooth + trust * detail).T, strict=False):
            fill.extra[name][y, x] = values
    unseen = 1 - shares.sum(axis=0)
    fill.unseen[y, x], fill.confidence[y, x] = unseen.clip(0, 1), _MOST_CONFIDENCE * trust[:, 0]
    frames = np.array([ctx.frame, *(view.donor.frame for view in views)])
    fill.source_frame[y, x] = frames[np.vstack([unseen, shares]).argmax(axis=0)]
