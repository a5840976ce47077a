"""Decides, at the proxy's resolution, how much of each pixel every source gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cleanplate.kernels.arrays import zeros
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.planes import blur, spread, weighted
from cleanplate.nodes.propagate.source import Source
from cleanplate.nodes.propagate.target import Target

TINY = 1e-20
_GOOD_WEIGHT = 0.02
_WORST_SEAM = 1.5
_OVERSHOOT = 0.03
"""How far past the colour at the edge a seam may take a pixel, on the analysis curve."""
_RIM = 1.5
"""The blur, in proxy pixels, that carries the hole's choice of sources out over its edge."""
_TONES, _DOUBTFUL_TONES = 2.0, 4.0
"""The blur, in file pixels, that parts tones from detail. It is wider where sources are doubted."""


def share_of(weight: Floats, half: float) -> Floats:
    """0..1, and one half at a weight of `half`."""
    return weight / (weight + half)


@dataclass(frozen=True, eq=False)
class Blend:
    """A picture on the analysis curve: the sources by their weights, plus `offset`."""

    sources: list[Source]
    offset: Floats
    picture: Floats
    cover: Floats
    """The sum of the sources' weights. What is short of 1 is in the offset, or is missing."""

    def times(self, share: Floats) -> Blend:
        sources = [replace(source, weight=source.weight * share) for source in self.sources]
        return Blend(sources, self.offset * share, self.picture * share, self.cover * share)

    def __add__(self, other: Blend) -> Blend:
        return Blend(
            self.sources + other.sources,
            self.offset + other.offset,
            self.picture + other.picture,
            self.cover + other.cover,
        )

    def mixed(self, other: Blend, share: Floats) -> Blend:
        return self.times(1 - share) + other.times(share)

    def with_tones_of(self, picture: Floats, defined: Floats, width: float) -> Blend:
        """Keeps its own detail. Where `defined` is 1, the broad tones become the picture's."""
        tones = blur(weighted(picture - self.picture, defined), width)
        return self.plus(tones[:3] / np.maximum(tones[3], 1e-6) * defined)

    def plus(self, step: Floats) -> Blend:
        return replace(self, offset=self.offset + step, picture=self.picture + step)

    @classmethod
    def smooth(cls, picture: Floats) -> Blend:
        return cls([], picture, picture, np.zeros_like(picture[0]))


def weighted_mean(sources: Sequence[Source], like: Floats) -> tuple[Floats, Floats]:
    """The sources' pictures by their weights, and the sum of those, shaped `like` this plane."""
    picture, total = zeros((3, *like.shape), like), np.zeros_like(like)
    for source in sources:
        picture += source.picture * source.weight
        total += source.weight
    return picture / np.maximum(total, TINY), total


def blend_sources(sources: Sequence[Source], target: Target) -> tuple[Blend, Floats]:
    """Detail from the best few sources, and broad tones from all. Also their whole weight.

    Averaging steadies the fill and lowers its error, but sources never align well enough to
    average their detail.
    """
    sources = _as_inside_on_the_rim(sources, target.visible)
    broad, total = weighted_mean(sources, target.hole)
    cover = (total > 0).astype(np.float32)
    best = np.zeros_like(total)
    for source in sources:
        np.maximum(best, source.weight, out=best)
    # A source counts for its weight above this bar. Those that match well agree, and all count,
    # but only down to the proxy's pixels.
    best *= 1 - (0.4 + 0.55 * share_of(best, _GOOD_WEIGHT)) / target.layout.factor
    few = [replace(source, weight=np.maximum(source.weight - best, 0)) for source in sources]
    sharp, kept = weighted_mean(few, total)
    scale = 1 / np.maximum(kept, TINY)
    for source in few:
        source.weight *= scale
    blend = Blend(few, np.zeros_like(sharp), sharp, cover).with_tones_of(
        broad, cover, _TONES / target.layout.factor
    )
    return blend, total


def _as_inside_on_the_rim(sources: Sequence[Source], visible: Floats) -> list[Source]:
    """Near frames show the rim and not the hole, and would hide the seam of those that fill it."""
    hidden = 1 - visible
    nearness = blur(hidden[None], _RIM)[0]
    rim = visible * np.minimum(20 * nearness, 1)
    kept, carried = 1 - 0.9999 * rim, rim / np.maximum(nearness, TINY)

    def weight(source: Source) -> Floats:
        inside = blur((source.weight * hidden)[None], _RIM)[0]
        return source.weight * kept + inside * carried * source.clear

    return [replace(source, weight=weight(source)) for source in sources]


def seamless(blend: Blend, picture: Floats, known: Floats) -> Blend:
    """Carries what still differs at the hole's edge into it."""
    residual = picture - blend.picture
    # A large difference is another object or a shadow, not a seam.
    seam = known * blend.cover / (1 + np.square(residual).sum(axis=0) / _WORST_SEAM**2)
    inward = spread(np.concatenate([residual, picture]), seam, 5.0)
    # What is already as bright or as dark as the edge has no need of the step.
    room = inward[3:] - blend.picture
    step = np.clip(inward[:3], np.minimum(room, 0) - _OVERSHOOT, np.maximum(room, 0) + _OVERSHOOT)
    return blend.plus(step * blend.cover)


def backed(blend: Blend, stand_in: Blend, share: Floats, defined: Floats, factor: int) -> Blend:
    """Takes this share of its tones from a stand-in, but detail only where it has none to trust."""
    broad = blend.picture + (stand_in.picture - blend.picture) * share
    textured = blend.mixed(stand_in, np.clip(5 * share - 4, 0, 1))
    return textured.with_tones_of(broad, defined, _DOUBTFUL_TONES / factor)


def continued(blend: Blend, trust: Floats, target: Target, own: Floats) -> Blend:
    """Where the sources are not trusted, the picture around is carried in smoothly."""
    seen = target.visible > 0
    picture = np.where(seen, target.picture, blend.picture)
    known = np.where(seen, own + np.float32(1e-4), trust)
    smooth = spread(picture, known)
    # `spread` has already mixed the sources in by their trust.
    rest = np.where(seen, smooth * (1 - trust), smooth - trust * blend.picture)
    # Half of a texture is a blur, so it is kept whole or not at all.
    kept = np.minimum(25 * trust, 1)
    broad = trust * blend.picture + rest
    textured = blend.times(kept) + Blend.smooth(smooth * (1 - kept))
    return textured.with_tones_of(
        broad, np.ones_like(trust), _DOUBTFUL_TONES / target.layout.factor
    )
