"""Decides, at the proxy's resolution, how much of each pixel every source gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.planes import blur, enlarge, halve, spread, weighted
from cleanplate.kernels.tune import T
from cleanplate.nodes.propagate.gather import Gathered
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


def _favour_agreement(sources: Sequence[Source], shape: tuple[int, ...]) -> None:
    """A source that alone shows something, such as a passer-by, is outvoted."""
    tempered = [replace(s, weight=s.weight ** T("temper", 0.5)) for s in sources]
    mean, _ = weighted_mean(tempered, shape)
    for source in sources:
        miss = np.square(source.picture - mean).sum(axis=0) * source.clear
        small = halve(np.stack([miss, source.clear]), T("aglevel", 1))
        miss = small[:1] / (small[1] + 1e-6)
        source.weight *= enlarge(
            (1 + miss / T("agree", 0.1) ** 2) ** -T("agpow", 0), shape, 2 ** T("aglevel", 1)
        )[0]


def blend_sources(sources: Sequence[Source], shape: tuple[int, ...]) -> tuple[Blend, Floats]:
    """Detail from the best few sources, and broad tones from all. Also their whole weight.

    Averaging steadies the fill and lowers its error, but sources never align well enough to
    average their detail.
    """
    if len(sources) > 2 and T("agpow", 0):
        _favour_agreement(sources, shape)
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


def seamless(blend: Blend, target: Target, own: Floats, layer: int = 0) -> Blend:
    """Carries what still differs at the hole's edge a short way in."""
    residual = target.picture - blend.picture
    # A large difference is another object or a shadow, not a seam.
    seam = own * blend.cover / (1 + np.square(residual).sum(axis=0) / T(f"srob{layer}", 0.5) ** 2)
    step = spread(residual, seam, T("sfirm", 3.0), T(f"sfade{layer}", 0.05)) * blend.cover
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


def subject_cover(target: Target, subject: Gathered, shadow: Floats) -> Floats:
    """How much of each pixel the subject covers: as other frames show, else as its outline suggests."""
    suggested = np.clip((target.subject - T("p0", 0.45)) / T("p1", 0.4), 0, 1)
    suggested *= 1 - spread(shadow[None], subject.own)[0]
    doubt = T("w0", 0.01)
    cover: Floats = (subject.votes[0] + doubt * suggested) / (subject.votes[1] + doubt)
    return np.clip((cover - 0.5) * T("asharp", 1.6) + 0.5, 0, 1)
