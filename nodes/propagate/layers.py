"""A target's two layers: the background, seen or stood in for by key frames, and the subject."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cleanplate.engine.contract.context import Context
from cleanplate.engine.values.fill import Candidates
from cleanplate.kernels.arrays import download
from cleanplate.kernels.compare import shadow_on
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.planes import spread
from cleanplate.kernels.proxy import clear_at
from cleanplate.nodes.analysis.chain import mesh_to
from cleanplate.nodes.propagate.blend import (
    Blend,
    backed,
    blend_sources,
    continued,
    seamless,
    share_of,
    weighted_mean,
)
from cleanplate.nodes.propagate.gather import gather_background, gather_subject
from cleanplate.nodes.propagate.schedule import is_allowed
from cleanplate.nodes.propagate.settings import Steering
from cleanplate.nodes.propagate.source import Donor, Source
from cleanplate.nodes.propagate.target import Target, subject_share

Keys = Sequence[tuple[Donor, float]]
"""Key frames, with their weights."""

_FAIR_WEIGHT = 0.5
"""The summed weight of sources at which confidence is one half."""
_POOR_WEIGHT = 1e-3
"""The summed weight at which sources are no better than a guess."""
_GUESS_WEIGHT = 0.01
"""That of the frame's own outline of a subject, beside the other frames' votes."""


@dataclass(frozen=True, eq=False)
class Layer:
    blend: Blend
    confidence: Floats
    seen: Floats
    """The share of each pixel that frames of the plate give."""

    def under(self, other: Layer, cover: Floats) -> Layer:
        if other is self:
            return self
        return Layer(
            self.blend.mixed(other.blend, cover),
            self.confidence + (other.confidence - self.confidence) * cover,
            self.seen + (other.seen - self.seen) * cover,
        )


@dataclass(frozen=True, eq=False)
class Background(Layer):
    sources: list[Source]
    """As gathered, before their weights were narrowed to the best few."""
    predicted: Floats
    """What the sources show, before it was joined to the target."""
    shadow: Floats
    covered: Floats
    """The share of each pixel that the plate or a key frame gives."""


def background(ctx: Context, target: Target, steering: Steering, keys: Keys) -> Background:
    sources = gather_background(ctx, target, steering)
    blend, weight = blend_sources(sources, target)
    predicted = blend.picture
    shadow = shadow_on(target.picture, predicted, target.visible * blend.cover)
    if steering.relight:
        blend = seamless(blend, target.picture, target.visible * (1 - shadow))
    seen = covered = share_of(weight, _POOR_WEIGHT)
    if keys and (target.hole * (1 - seen)).max() > 0.1:
        picture = np.where(target.visible > 0, target.picture, blend.picture)
        known = np.where(target.visible > 0, target.subject < 0.5, seen)
        stand_in = _from_keys(ctx, target, steering, keys, picture, known)
        covered = seen + (1 - seen) * stand_in.cover
        share = (1 - seen / np.maximum(covered, 1e-20)).astype(np.float32, copy=False)
        blend = backed(blend, stand_in, share, np.sign(covered), target.layout.factor)
    blend = continued(blend, covered, target, target.visible)
    return Background(
        blend, share_of(weight, _FAIR_WEIGHT), seen, sources, predicted, shadow, covered
    )


def usable(ctx: Context, target: Target, steering: Steering, key: int, mesh: Floats) -> Floats:
    """0 where a key would bring real pixels into the hole from a frame that is ruled out."""
    in_reach = steering.reach is None or abs(key - ctx.frame) <= steering.reach
    if in_reach and is_allowed(key, steering):
        return np.ones_like(target.hole)
    return 1 - target.hole * clear_at(Donor.plate(ctx, key).packed, mesh, target.hole)


def _from_keys(
    ctx: Context, target: Target, steering: Steering, keys: Keys, picture: Floats, known: Floats
) -> Blend:
    lit = known if steering.relight else None
    sources = []
    for donor, share in keys:
        if (mesh := mesh_to(ctx, target.crop, target.background, donor.frame)) is not None:
            source = Source.warped(donor, mesh, target)
            source.match(picture, target.visible, lit)
            source.weight *= share * usable(ctx, target, steering, donor.frame, mesh)
            sources.append(source)
    mean, total = weighted_mean(sources, target.hole)
    for source in sources:
        source.weight /= np.maximum(total, 1e-20)
    stand_in = Blend(sources, np.zeros_like(mean), mean, (total > 0).astype(np.float32))
    return stand_in if lit is None else seamless(stand_in, picture, lit)


def subject(
    ctx: Context, target: Target, steering: Steering, behind: Background
) -> tuple[Layer, Floats]:
    """What moves before the background, and how much of each pixel it covers."""
    if (target.subject * target.hole).max() < 0.3:
        return behind, np.zeros_like(target.hole)
    sources, (pro, total) = gather_subject(ctx, target, steering)
    own = target.visible * subject_share(target.subject)
    # Where no frame votes, the subject's outline is carried a little way in. A shadow's is not.
    guess = np.clip((target.subject - 0.45) / 0.4, 0, 1) * (1 - spread(behind.shadow[None], own)[0])
    cover = (pro + _GUESS_WEIGHT * guess) / (total + _GUESS_WEIGHT)
    # A half-hearted cover would be a ghost.
    cover = np.clip((cover - 0.5) * 1.6 + 0.5, 0, 1)
    # It joins all that it covers. Or a speck of subject at the edge would tint the whole layer.
    edge = np.maximum(own, target.visible * cover)
    blend, weight = blend_sources(sources, target)
    if steering.relight:
        blend = seamless(blend, target.picture, edge)
    seen = share_of(weight, _POOR_WEIGHT)
    return Layer(continued(blend, seen, target, edge), share_of(weight, _FAIR_WEIGHT), seen), cover


def candidates(
    frame: int, target: Target, behind: Background, before: Layer, cover: Floats, fill: Layer
) -> Candidates:
    (earlier, earlier_weight), (later, later_weight) = (
        weighted_mean([s for s in behind.sources if (s.donor.frame > frame) == side], cover)
        for side in (False, True)
    )
    trust = [share_of(weight, _FAIR_WEIGHT) for weight in (earlier_weight, later_weight)]
    return Candidates(
        target.layout.in_file(target.crop),
        target.layout.factor,
        target.exposure,
        download(np.stack([earlier, later, before.blend.picture, fill.blend.picture])),
        download(np.stack([*trust, cover, fill.confidence])),
        download(target.picture),
        download(target.visible),
    )
