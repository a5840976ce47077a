"""Bridges each wire from its sides, and adds the detail that other frames get right."""

from collections.abc import Sequence
from functools import partial
from itertools import batched

import numpy as np

from cleanplate.engine.contract.context import Context
from cleanplate.engine.values.fill import Fill
from cleanplate.kernels.curve import decode, encode
from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.analysis.proxy import grey_of
from cleanplate.nodes.propagate.settings import Steering
from cleanplate.nodes.propagate.source import read_region
from cleanplate.nodes.propagate.target import Target
from cleanplate.nodes.propagate.wires.bridges import Bridges, Indices
from cleanplate.nodes.propagate.wires.finding import Wires
from cleanplate.nodes.propagate.wires.views import View, views_of

_CELLS = (8, 32)
"""The sides of the squares over which a view is compared with the plate."""
_MOST_CONFIDENCE = 0.99
"""More is for an artist's paint."""


def fill_wires(ctx: Context, wires: Wires, target: Target, steering: Steering, fill: Fill) -> None:
    """In place. `target` is around the whole hole."""
    bridges, points = wires.bridges, wires.points
    x, y = (points.places[bridges.pixels] - (fill.region.left, fill.region.top)).T
    views = list(views_of(ctx, wires, target, steering))
    real = encode(wires.colour, target.exposure)
    seen = [encode(view.read(points), view.donor.proxy.exposure) for view in views]
    weights = bridges.weights(real[bridges.sides])
    cells = [y // side * (x.max() // side + 1) + x // side for side in _CELLS]
    shares, trust = _judge(bridges, weights, cells, real, views, seen)

    def joined(own: Floats, others: Sequence[Floats]) -> Floats:
        smooth = bridges.interpolate(own[bridges.sides], weights)
        result = smooth.copy()
        for view, share, other in zip(views, shares * trust, others, strict=True):
            at = view.bridged.nonzero()[0]
            sides = bridges.sides[..., at]
            near = bridges.nearness[..., at] * view.clear[sides]
            step = np.einsum("dspc,dsp->pc", (own - other).take(sides, axis=0), near)
            shown = other[bridges.pixels[at]] + step / near.sum(axis=(0, 1))[:, None]
            result[at] += share[at, None] * (shown - smooth[at])
        return np.maximum(result, np.minimum(smooth, 0))

    fill.colour[y, x] = decode(joined(real, seen), target.exposure)
    for names in batched(fill.extra, 3, strict=False):
        own = points.read(partial(read_region, fill.plate, channels=names))
        values = joined(own, [view.read(points, names) for view in views])
        for name, column in zip(names, values.T, strict=False):
            fill.extra[name][y, x] = column
    unseen = 1 - shares.sum(axis=0)
    fill.unseen[y, x], fill.confidence[y, x] = unseen.clip(0, 1), _MOST_CONFIDENCE * trust
    frames = np.array([ctx.frame, *(view.donor.frame for view in views)])
    fill.source_frame[y, x] = frames[np.vstack([unseen, shares]).argmax(axis=0)]


def _judge(
    bridges: Bridges,
    weights: Floats,
    cells: Sequence[Indices],
    real: Floats,
    views: Sequence[View],
    seen: Sequence[Floats],
) -> tuple[Floats, Floats]:
    """Each view's share of each pixel, and how much of their detail is the plate's too, 0..1."""

    def steps(values: Floats) -> Floats:
        return np.diff(grey_of(values.T).take(bridges.sides), axis=1)

    def nearby(one: Floats, other: Floats, counted: Floats) -> np.ndarray:
        own, count = (one * other * counted).sum(axis=(0, 1)), counted.sum(axis=(0, 1))
        means = [
            (np.bincount(cell, own) / (np.bincount(cell, count) + 1e-9))[cell] for cell in cells
        ]
        return np.sum(means, axis=0)

    ours = steps(real)
    shares = np.zeros((len(views), len(bridges.pixels)), np.float32)
    theirs, given = np.zeros_like(ours), np.zeros_like(ours)
    for share, view, values in zip(shares, views, seen, strict=True):
        clear = view.clear[bridges.sides]
        both, other = clear[:, 1:] & clear[:, :-1] & view.bridged, steps(values)
        wrong = ours - other
        share[...] = view.bridged / (nearby(wrong, wrong, both * weights[:, None]) + 1e-6) ** 2
        theirs += other * (both * share)
        given += both * share
    theirs /= np.maximum(given, 1e-20)
    shares /= np.maximum(shares.sum(axis=0), 1e-20)
    counted = (given > 0) * weights[:, None]
    agreement = nearby(ours, theirs, counted) / (nearby(theirs, theirs, counted) + 1e-12)
    return shares, (agreement.clip(0, 1) * shares.any(axis=0)).astype(np.float32)
