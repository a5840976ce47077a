"""Fills holes with Video-Restoration-Net."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import Pass
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.inference.runner import run
from cleanplate.engine.values.fill import Fill
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.types import FILL, MESH_FLOW
from cleanplate.kernels.arrays import download, upload
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.planes import halve, spread, weighted
from cleanplate.nodes.analysis.chain import LINK_PASSES, Chain, chain_needs
from cleanplate.nodes.analysis.plate_node import PLATE_INPUTS, PlateNode
from cleanplate.nodes.analysis.proxy import MATTES, hidden_pixels
from cleanplate.nodes.lesson import LESSON, Lesson
from cleanplate.nodes.network_view import NetworkView
from cleanplate.nodes.propagate.blend import Blend, weighted_mean
from cleanplate.nodes.propagate.checks import require_something
from cleanplate.nodes.propagate.pixels import render_colour
from cleanplate.nodes.propagate.provenance import main_source, provenance_at_full_size
from cleanplate.nodes.propagate.source import Donor, Source
from cleanplate.nodes.propagate.target import Target, replacement
from cleanplate.nodes.shipped_models import INPAINTER
from cleanplate.nodes.trained import trained, weights_file, without_non_local

DISTANCES = (1, 3, 8, 18, 40)
"""The frames on each side that join the clip."""
_SURROUND = 12
"""Proxy pixels of context, besides the ring that every target has."""
_LEAST_UNSEEN = 0.05
_CONFIDENCE = 0.5
"""Of whatever a frame showed: no reference is checked against the others."""


class VRNInpaint(PlateNode):
    """Fills holes with Video-Restoration-Net, from the frame and ten others that are aligned to it.

    Given a fill, it repaints only what no frame showed.
    """

    inputs = {
        **PLATE_INPUTS,
        "flow": Input(MESH_FLOW, "The completed motion."),
        "fill": Input(FILL, "A fill of the same plate and mask, to finish.", optional=True),
    }
    outputs = {"fill": FILL, "lesson": LESSON}
    models = INPAINTER

    matte_mode: Literal["replace", "mix"] = "replace"
    """Replace every pixel that has any matte in full, or mix by the matte. A fill has its own."""
    feather: float = Field(0, ge=0, le=1000)
    """Pixels over which the fill fades out, beyond the mask. A fill has its own."""
    non_local: bool = True
    """Whether the non-local block runs. Turn it off only to see what it adds."""
    weights: Path | None = None
    """A file from `cleanplate train inpaint`. By default, the shipped one."""

    def passes(self) -> Mapping[str, Pass]:
        return {**super().passes(), **LINK_PASSES}

    def weights_read(self) -> Sequence[Path]:
        return [weights_file("inpaint", self.weights)]

    def frames_needed(self, ctx: Context) -> Needs:
        window = range(ctx.frame - DISTANCES[-1], ctx.frame + DISTANCES[-1] + 1)
        own = dict.fromkeys(("layout", "fill", *MATTES), (ctx.frame,))
        return {**own, **chain_needs(ctx, window), "source": window, "proxy": window}

    def render(self, ctx: Context) -> Fill | Lesson | None:
        plate: Image = ctx.fetch("source")
        earlier: Fill | None = ctx.fetch("fill") if ctx.connections("fill") else None
        if earlier:
            invented = (earlier.alpha > 0) & (earlier.unseen > _LEAST_UNSEEN)
            hole = Matte.from_array(np.where(invented, earlier.unseen, 0), earlier.region)
        else:
            hole = replacement(ctx, plate, self.matte_mode == "mix", self.feather * ctx.scale)
        region, alpha = hole.region, hole.alpha
        if not region:
            return None if ctx.output == "lesson" else earlier or Fill.empty(plate)

        surround = region.grown(_SURROUND * ctx.fetch("layout").factor)
        target = Target.around(ctx, replace(hole, region=surround, alpha=hole.over(surround)))
        view = NetworkView(
            target.layout.in_file(target.crop), target.layout.factor, target.exposure
        )
        if earlier:
            target = _with_fill(ctx, target, view, earlier)
        references = _references(ctx, target)
        draft, clip = _draft_and_clip(target, references)
        if ctx.output == "lesson":
            return view.lesson(clip, plate, download(target.hole))
        require_something(target, draft.cover)

        model = trained("inpaint", self.weights)
        restored = run(model if self.non_local else without_non_local(model), clip)
        correction = restored[:, : clip.shape[2], : clip.shape[3]] - clip[0, :3]
        colour = download(render_colour(draft, target, region, alpha > 0))
        colour = view.corrected(colour, region, correction, np.sign(alpha))
        if earlier:
            mixed = earlier.colour.copy()
            part = mixed[region.within(earlier.region)]
            part += np.where(alpha[..., None] > 0, alpha[..., None] * (colour - part), 0)
            return replace(earlier, colour=mixed)
        origin = main_source(draft.sources, ctx.frame, draft.cover)
        seen, frames = provenance_at_full_size(draft.cover[None], origin, target, region, alpha > 0)
        return Fill(plate, region, alpha, colour, _CONFIDENCE * seen, frames, 1 - seen)


def _with_fill(ctx: Context, target: Target, view: NetworkView, fill: Fill) -> Target:
    """What the fill saw in other frames counts as visible."""
    hidden = hidden_pixels(ctx, fill.plate, view.region)
    shared = fill.region & view.region
    covered = fill.alpha[shared.within(fill.region)] > 0
    filled = hidden[shared.within(view.region)]
    filled[covered] = fill.unseen[shared.within(fill.region)][covered] > 0.5
    # In full, so that nothing under a soft matte shows through.
    whole = fill.plate.patched(fill.region, (fill.alpha > 0).astype(np.float32), fill.colour)
    picture, visible = view.picture(whole, hidden)
    return replace(target, picture=upload(picture), hidden=upload(1 - visible))


def _references(ctx: Context, target: Target) -> list[Source | None]:
    """By direction and then by distance. None where the shot has ended."""
    references: list[Source | None] = []
    for direction in (-1, 1):
        chain = Chain(ctx, target.crop)
        for distance in DISTANCES:
            before = chain.frame
            chain.advance(ctx.frame + direction * distance)
            source = None
            if chain.frame != before and not ctx.fetch("flow", chain.frame).damaged:
                source = Source.warped(Donor.plate(ctx, chain.frame), chain.mesh, target)
                source.weight /= distance**1.5
            references.append(source)
    return references


def _draft_and_clip(target: Target, references: Sequence[Source | None]) -> tuple[Blend, Floats]:
    """The references' mean, which brings the plate's own detail, and the network's input."""
    sources = [source for source in references if source]
    mean, total = weighted_mean(sources, target.hole)
    cover = (total > 0).astype(np.float32)
    seen = target.visible > 0
    picture = spread(np.where(seen, target.picture, mean), np.maximum(target.visible, cover))
    shares = [replace(source, weight=source.weight / total.clip(1e-20)) for source in sources]
    rest = picture * (1 - cover)
    own = halve(np.concatenate([picture, target.visible[None]]))
    others = [
        halve(weighted(source.picture - picture, source.clear)) if source else np.zeros_like(own)
        for source in references
    ]
    return Blend(shares, rest, mean + rest, cover), download(np.stack([own, *others]))
