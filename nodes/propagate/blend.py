"""Decides, at the proxy's resolution, how much of each pixel every source gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.planes import blur, spread, weighted
from cleanplate.kernels.tune import T
from cleanplate.nodes.propagate.source import Source
from cleanplate.nodes.propagate.target import Target

TINY = 1e-20


@dataclass(frozen=True, eq=False)
class Blend:
    """A picture on the analysis curve: the sources by their weights, plus `offset`."""

    sources: list[Source]
    offset: Floats
    picture: Floats
    cover: Floats
    """The sum of the sources' weights. What is short of 1 is in the offset, or is missing."""

    def times(self, share: Floats) -> "Blend":
        sources = [replace(source, weight=source.weight * share) for source in self.sources]
        return Blend(sources, self.offset * share, self.picture * share, self.cover * share)

    def __add__(self, other: "Blend") -> "Blend":
        return Blend(
            self.sources + other.sources,
            self.offset + other.offset,
            self.picture + other.picture,
            self.cover + other.cover,
        )

    def mixed(self, other: "Blend", share: Floats) -> "Blend":
        return self.times(1 - share) + other.times(share)

    @classmethod
    def smooth(cls, picture: Floats) -> "Blend":
        return cls([], picture, picture, np.zeros_like(picture[0]))


def weighted_mean(sources: Sequence[Source], shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """The sources' pictures by their weights, and the sum of those."""
    picture, total = np.zeros((3, *shape), np.float32), np.zeros(shape, np.float32)
    for source in sources:
        picture += source.picture * source.weight
        total += source.weight
    return picture / np.maximum(total, TINY), total


def blend_sources(sources: Sequence[Source], shape: tuple[int, ...]) -> tuple[Blend, Floats]:
    """Detail from the best few sources, and broad tones from all. Also their whole weight.

    Averaging steadies the fill and lowers its error, but sources never align well enough to
    average their detail.
    """
    broad, total = weighted_mean(sources, shape)
    cover = (total > 0).astype(np.float32)
    best = np.zeros(shape, np.float32)
    for source in sources:
        np.maximum(best, source.weight, out=best)
    best *= T("sharp", 0.25)
    few = [replace(source, weight=np.maximum(source.weight - best, 0)) for source in sources]
    sharp, kept = weighted_mean(few, shape)
    scale = 1 / np.maximum(kept, TINY)
    for source in few:
        source.weight *= scale
    tones = blur(weighted(broad - sharp, cover), T("band", 2.0))
    offset = tones[:3] / np.maximum(tones[3], 1e-6) * cover
    return Blend(few, offset, sharp + offset, cover), total


def seamless(blend: Blend, picture: Floats, known: Floats) -> Blend:
    """Carries what still differs at the hole's edge a short way in."""
    residual = picture - blend.picture
    # A large difference is another object or a shadow, not a seam.
    seam = known * blend.cover / (1 + np.square(residual).sum(axis=0) / T("srob", 0.5) ** 2)
    step = spread(residual, seam, T("sfirm", 3.0), T("sfade", 0.05)) * blend.cover
    return replace(blend, offset=blend.offset + step, picture=blend.picture + step)


def continued(blend: Blend, trust: Floats, target: Target, own: Floats) -> Blend:
    """Where the sources are not trusted, the picture around is carried in smoothly."""
    seen = target.visible > 0
    picture = np.where(seen, target.picture, blend.picture)
    known = np.where(seen, own + np.float32(1e-4), trust)
    smooth = spread(picture, known)
    # `spread` has already mixed the sources in by their trust.
    rest = np.where(seen, smooth * (1 - trust), smooth - trust * blend.picture)
    return blend.times(trust) + Blend.smooth(rest)
