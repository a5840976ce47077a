"""Puts a target's layers together: seen background, what stands in for the rest, and subject."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cleanplate.engine.contract.context import Context
from cleanplate.engine.values.fill import Candidates
from cleanplate.engine.values.mesh_flow import BACKGROUND, SUBJECT
from cleanplate.kernels.compare import shadow_on
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.tune import T
from cleanplate.nodes.analysis.chain import mesh_to
from cleanplate.nodes.propagate.blend import (
    Blend,
    blend_sources,
    continued,
    seamless,
    subject_cover,
    weighted_mean,
)
from cleanplate.nodes.propagate.gather import gather
from cleanplate.nodes.propagate.settings import Steering
from cleanplate.nodes.propagate.source import Donor, Source
from cleanplate.nodes.propagate.target import Target

_FAIR_WEIGHT = 0.5
"""The summed weight of sources at which confidence is one half."""


@dataclass(frozen=True, eq=False)
class Layer:
    blend: Blend
    sources: list[Source]
    """As gathered, before their weights were narrowed to the best few."""
    weight: Floats
    unlit: Floats
    """The picture before its seams were closed, which also makes it the target's own outside."""
    shadow: Floats
    seen: Floats
    """The share of each pixel that frames of the plate give."""
    covered: Floats
    """The share that they or a key frame give."""

    @property
    def confidence(self) -> Floats:
        return self.weight / (self.weight + _FAIR_WEIGHT)


def background(
    ctx: Context, target: Target, steering: Steering, keys: Sequence[tuple[Donor, float]]
) -> Layer:
    """`keys` are key frames, with their weights, that stand in for what no frame shows."""
    gathered = gather(ctx, target, BACKGROUND, steering)
    own, shape = gathered.own, target.hole.shape
    blend, weight = blend_sources(gathered.sources, shape)
    unlit = blend.picture
    shadow = T("shadow", 1) * shadow_on(target.picture, unlit, target.visible * blend.cover)
    if steering.relight:
        blend = seamless(blend, target, own * (1 - shadow))
    seen = covered = weight / (weight + T("t00", 1e-4))
    if keys and (target.hole * (1 - seen)).max() > 0.1:
        stand_in = _from_keys(ctx, target, blend, seen, keys, steering.relight)
        covered = seen + (1 - seen) * stand_in.cover
        blend = blend.mixed(stand_in, 1 - seen / np.maximum(covered, 1e-20))
    return Layer(
        continued(blend, covered, target, own),
        gathered.sources,
        weight,
        unlit,
        shadow,
        seen,
        covered,
    )


def _from_keys(
    ctx: Context,
    target: Target,
    blend: Blend,
    seen: Floats,
    keys: Sequence[tuple[Donor, float]],
    relight: bool,
) -> Blend:
    picture = np.where(target.visible > 0, target.picture, blend.picture)
    known = np.where(target.visible > 0, target.subject < 0.5, seen)
    sources = []
    for donor, share in keys:
        if (mesh := mesh_to(ctx, target.crop, target.background, donor.frame)) is not None:
            source = Source.warped(donor, mesh, target)
            source.match(picture, known, relight)
            source.weight *= share
            sources.append(source)
    mean, total = weighted_mean(sources, seen.shape)
    for source in sources:
        source.weight /= np.maximum(total, 1e-20)
    stand_in = Blend(sources, np.zeros_like(mean), mean, (total > 0).astype(np.float32))
    return seamless(stand_in, replace(target, picture=picture), known, 2) if relight else stand_in


def subject(
    ctx: Context, target: Target, steering: Steering, shadow: Floats
) -> tuple[Layer, Floats] | None:
    """What moves before the background, and how much of each pixel it covers."""
    if (target.subject * target.hole).max() < T("mmin", 0.3):
        return None
    gathered = gather(ctx, target, SUBJECT, steering)
    blend, weight = blend_sources(gathered.sources, target.hole.shape)
    if steering.relight:
        blend = seamless(blend, target, gathered.own, 1)
    seen = weight / (weight + T("t01", 0.0005))
    layer = Layer(
        continued(blend, seen, target, gathered.own),
        gathered.sources,
        weight,
        blend.picture,
        shadow,
        seen,
        seen,
    )
    return layer, subject_cover(target, gathered, shadow)


def candidates(
    frame: int,
    target: Target,
    behind: Layer,
    before: Layer,
    cover: Floats,
    fill: Floats,
    confidence: Floats,
) -> Candidates:
    earlier, earlier_weight = weighted_mean(
        [s for s in behind.sources if s.donor.frame < frame], cover.shape
    )
    later, later_weight = weighted_mean(
        [s for s in behind.sources if s.donor.frame > frame], cover.shape
    )
    trust = [weight / (weight + _FAIR_WEIGHT) for weight in (earlier_weight, later_weight)]
    return Candidates(
        target.layout.in_file(target.crop),
        target.layout.factor,
        target.exposure,
        np.stack([earlier, later, before.blend.picture, fill]),
        np.stack([*trust, cover, confidence]),
        target.picture,
        target.visible,
    )
