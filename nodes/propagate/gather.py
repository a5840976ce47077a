"""Aligns, lights and weighs the sources of each layer."""

from dataclasses import dataclass

import numpy as np

from cleanplate.engine.contract.context import Context
from cleanplate.engine.values.mesh_flow import BACKGROUND, SUBJECT
from cleanplate.kernels.arrays import replayed, resident, zeros
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.planes import enlarge
from cleanplate.kernels.proxy import warp_half
from cleanplate.kernels.solver.pyramid import Pyramid, build_pyramid
from cleanplate.nodes.analysis.proxy import grey_of
from cleanplate.nodes.propagate.settings import Steering
from cleanplate.nodes.propagate.source import Source
from cleanplate.nodes.propagate.target import Target, subject_share
from cleanplate.nodes.propagate.walk import Stop, Walk

_FAIR_ERROR = 1e-3
"""The mean square error, on the analysis curve, at which an adjacent frame has weight 1."""
_LEAST_ERROR = 1.5e-4


@dataclass(frozen=True)
class _Weighing:
    ageing: float
    """The power of a source's distance in time by which its error is expected to grow."""
    choosiness: float
    """The power by which weight falls with error."""

    def apply(self, source: Source, error: Floats, distance: int, fade: float) -> None:
        expected = (error + _LEAST_ERROR) * distance**self.ageing
        weight = fade * (_FAIR_ERROR / expected) ** self.choosiness
        source.weight *= enlarge(weight, source.weight.shape, 4)[0]


_BACKGROUND_WEIGHING = _Weighing(ageing=0.4, choosiness=2.0)
_SUBJECT_WEIGHING = _Weighing(ageing=0.7, choosiness=1.5)


def _align(
    target: Target, stop: Stop, picture: Pyramid, steering: Steering
) -> tuple[Source, Floats]:
    """The stop as a source, and how much of each of its pixels is subject."""
    mesh = stop.chain.line_up(picture, steering.effort.steps)
    subject = subject_share(warp_half(resident(stop.flow.subject), mesh, target.hole.shape))
    return Source.warped(stop.donor, mesh, target), subject


class _Canvas:
    """The target with its holes filled so far. Sources are aligned and lit to it, to join up."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._around = target.visible * (1 - subject_share(target.subject))
        self._sums = zeros((4, *target.hole.shape), target.hole)
        self._count = 0
        self._show()

    def add(self, source: Source) -> None:
        self._sums[:3] += source.picture * source.weight
        self._sums[3] += source.weight
        self._count += 1
        if self._count % 2 == 0:  # As good as after every source, at half the cost.
            self._show()

    def _show(self) -> None:
        shown = _filled_in(self._sums, self._target.picture, self._target.visible, self._around)
        self.picture, self.known, self.pyramid = shown


@replayed
def _filled_in(
    sums: Floats, plate: Floats, visible: Floats, around: Floats
) -> tuple[Floats, Floats, Pyramid]:
    filled = (visible == 0) & (sums[3] > 0)
    picture = np.where(filled, sums[:3] / np.maximum(sums[3], 1e-20), plate)
    share = filled.astype(np.float32)
    return picture, around + 0.5 * share, build_pyramid(grey_of(picture), around + share, 3)


def gather_background(ctx: Context, target: Target, steering: Steering) -> list[Source]:
    walk, canvas = Walk(ctx, target, target.hole, BACKGROUND, steering), _Canvas(target)
    sources = []
    for stop in walk:
        source, subject = _align(target, stop, canvas.pyramid, steering)
        lit = canvas.known * (1 - subject) if steering.relight else None
        error = source.match(canvas.picture, target.visible, lit)
        _BACKGROUND_WEIGHING.apply(source, error, abs(stop.donor.frame - ctx.frame), stop.fade)
        # Never quite nothing: what was taken for a subject may be the only view there is.
        background = 1 - 0.9 * subject
        source.weight *= background
        walk.satisfy(stop, source.clear * background)
        canvas.add(source)
        sources.append(source)
    return sources


def gather_subject(ctx: Context, target: Target, steering: Steering) -> tuple[list[Source], Floats]:
    """The sources, and their votes: their weight for the subject at each pixel, and in all."""
    own = subject_share(target.subject)
    picture = target.foreground
    walk = Walk(ctx, target, target.hole * np.minimum(8 * target.subject, 1), SUBJECT, steering)
    sources, votes = [], zeros((2, *own.shape), own)
    for stop in walk:
        source, subject = _align(target, stop, picture, steering)
        either = target.visible * np.maximum(own, subject)
        # A subject that is wholly in the hole cannot be checked, and is not taken on trust.
        error = source.match(
            target.picture, either, either if steering.relight else None, doubt=0.002
        )
        _SUBJECT_WEIGHING.apply(source, error, abs(stop.donor.frame - ctx.frame), stop.fade)
        votes[1] += source.weight
        source.weight *= subject
        votes[0] += source.weight
        walk.satisfy(stop, source.clear)
        sources.append(source)
    return sources, votes
