"""How much darker each place is than other frames show it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cleanplate.engine.contract.context import Context
from cleanplate.kernels.arrays import download
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.planes import blur, weighted
from cleanplate.kernels.proxy import Flags
from cleanplate.nodes.analysis.chain import Chain
from cleanplate.nodes.propagate.source import Donor, Source
from cleanplate.nodes.propagate.target import Target

DISTANCES = (3, 6, 10, 16, 24, 40, 64)
"""Of the frames compared. A slow subject shades the same ground for seconds."""

_LIT = 0.8
"""The quantile of those frames that is taken to show a place without the shadow."""
_SURE, _LIKELY = 0.25, 0.13
"""Stops of darkening."""
_DOUBT = 8
"""Each threshold rises by so many times the brightening nearby, which no shadow causes."""
_BLACK = 0.06


@dataclass(frozen=True, eq=False)
class Darkening:
    """Over the target's crop."""

    sure: Flags
    likely: Flags

    @classmethod
    def of(cls, ctx: Context, target: Target) -> Darkening:
        import cv2

        own, visible = _stops(target.picture), download(target.visible) > 0
        own_grey = own.mean(axis=0)
        plain: list[Floats] = []
        wary: list[Floats] = []
        for source in _sources(ctx, target):
            theirs, clear = _stops(source.picture), download(source.clear) > 0
            grey, shaded = theirs.mean(axis=0), _is_shade(theirs - own)
            # An edge that is a pixel out of line is no darker than its darkest neighbour.
            least = cv2.erode(np.where(clear, grey, np.inf), np.ones((3, 3), np.uint8))
            for found, lit in ((plain, grey), (wary, least)):
                change = np.where(shaded, lit - own_grey, np.minimum(lit - own_grey, 0))
                found.append(np.where(clear & visible, change, np.nan))
        if not plain:
            return cls(np.zeros_like(visible), np.zeros_like(visible))
        (change, count), (least_change, _) = _as_when_lit(plain), _as_when_lit(wary)
        brighter = blur(weighted(np.clip(-change, 0, 0.5)[None], (count > 0).astype("f4")), 6)
        doubt = _DOUBT * brighter[0] / (brighter[1] + 1e-3)
        sure = (blur(least_change[None], 0.8)[0] > _SURE + doubt) & (count >= 2)
        return cls(sure, sure | (blur(change[None], 1)[0] > _LIKELY + doubt))


def _sources(ctx: Context, target: Target) -> Iterator[Source]:
    picture = target.background
    for direction in (-1, 1):
        chain = Chain(ctx, target.crop)
        for distance in DISTANCES:
            before = chain.frame
            chain.advance(min(max(ctx.frame + direction * distance, ctx.shot[0]), ctx.shot[-1]))
            if chain.frame == before:
                break
            if ctx.fetch("flow", chain.frame).damaged:
                continue
            mesh = chain.line_up(picture, (1, 2, 2))
            source = Source.warped(Donor.plate(ctx, chain.frame), mesh, target)
            source.match(target.picture, target.visible, target.visible)
            yield source


def _stops(picture: Floats) -> Floats:
    return 2 * np.log2(np.maximum(download(picture), 0) + _BLACK)


def _is_shade(change: Floats) -> Flags:
    """Shade keeps a colour, or turns it to the sky's blue. Another object seldom does."""
    red, green, blue = change
    depth = np.abs(change.mean(axis=0))
    tint, bluer = np.abs(green - (red + blue) / 2), red - blue
    return (tint < 0.15 + 0.15 * depth) & (bluer > -0.3 - 0.4 * depth) & (bluer < 0.3 + depth)


def _as_when_lit(changes: Sequence[Floats]) -> tuple[Floats, np.ndarray]:
    """A high quantile of the values that are not NaN, or 0, and how many those are."""
    ordered = np.sort(changes, axis=0)
    count = np.count_nonzero(~np.isnan(ordered), axis=0)
    index = (_LIT * np.maximum(count - 1, 0)).astype(np.intp)
    return np.nan_to_num(np.take_along_axis(ordered, index[None], axis=0)[0]), count
