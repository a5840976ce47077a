"""One frame's fill, from its layers."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from cleanplate.engine.contract.context import Context
from cleanplate.engine.media.stores import reframed
from cleanplate.engine.values.fill import Fill
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.matte import Matte
from cleanplate.kernels.arrays import download
from cleanplate.nodes.analysis.proxy import hidden_pixels
from cleanplate.nodes.propagate import layers
from cleanplate.nodes.propagate.checks import require_something
from cleanplate.nodes.propagate.extras import AROUND, extra_channels, render_extras
from cleanplate.nodes.propagate.keys import keys_for
from cleanplate.nodes.propagate.pixels import at_full_size, match_blur, render_colour, soften
from cleanplate.nodes.propagate.provenance import main_source, provenance_at_full_size
from cleanplate.nodes.propagate.settings import Steering
from cleanplate.nodes.propagate.target import Target


def make_fill(
    ctx: Context, plate: Image, hole: Matte, target: Target, steering: Steering, candidates: bool
) -> Fill:
    region, wanted = hole.region, hole.alpha > 0
    extras = extra_channels(plate, steering.channels)
    behind = layers.background(ctx, target, steering, keys_for(ctx, extras))
    if not ctx.connections("clean_plates"):
        require_something(target, behind.covered)
    before, cover = layers.subject(ctx, target, steering, behind)
    both = behind.under(before, cover)

    colour = render_colour(both.blend, target, region, wanted)
    if any(blurs := match_blur(target, behind.predicted, behind.seen > 0.5)):
        # The subject moves otherwise, so the background's blur is not its blur.
        softer = soften(colour, wanted, blurs, target.layout.factor)
        colour = (
            softer + (colour - softer) * at_full_size(cover[None], target, region)[0, ..., None]
        )

    origin = main_source(both.blend.sources, ctx.frame, cover)
    shares = np.stack([both.confidence, 1 - both.seen])
    confidence, unseen, source_frame = provenance_at_full_size(
        shares, origin, target, region, wanted
    )

    extra = {}
    if extras:
        around = region.grown(AROUND) & target.layout.in_file(target.crop) & plate.data_window
        hidden = hidden_pixels(ctx, plate, around)
        there = reframed(wanted, region, around)
        planes = render_extras(both.blend, target, plate, extras, around, hidden, there)
        extra = {name: plane[region.within(around)] for name, plane in planes.items()}

    offer = (
        layers.candidates(ctx.frame, target, behind, before, cover, both) if candidates else None
    )
    colour = download(colour)
    return Fill(plate, region, hole.alpha, colour, confidence, source_frame, unseen, extra, offer)


def widened(fill: Fill, hole: Matte, extras: Sequence[str]) -> Fill:
    """The fill of a part of this hole, with zeros for the rest."""
    wide = partial(reframed, held=fill.region, wanted=hole.region)
    colour, confidence, origin, unseen = map(
        wide, (fill.colour, fill.confidence, fill.source_frame, fill.unseen)
    )
    extra = {name: wide(fill.extra.get(name, fill.alpha)) for name in extras}
    return Fill(
        fill.plate,
        hole.region,
        hole.alpha,
        colour,
        confidence,
        origin,
        unseen,
        extra,
        fill.candidates,
    )
