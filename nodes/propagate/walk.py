"""Walks away from the target both ways, stopping at the frames that show more of its holes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cleanplate.engine.contract.context import Context
from cleanplate.engine.values.mesh_flow import SUBJECT, MeshFlow
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.proxy import Flags, clear_at
from cleanplate.nodes.analysis.chain import Chain
from cleanplate.nodes.propagate.schedule import is_allowed, source_frames
from cleanplate.nodes.propagate.settings import Steering
from cleanplate.nodes.propagate.source import Donor
from cleanplate.nodes.propagate.target import Target

SUBJECT_REACH = 16
"""A subject turns and deforms, so frames further away than this say little about it."""

_LEAST_GAIN = 0.02
"""The share of the hole that a frame must add to be worth aligning, until little is left."""
_LEAST_WORTH = 0.02
_SATISFIED = 0.8
"""The share of a pixel's wish for sources, from one direction, that each source meets."""


@dataclass(frozen=True, eq=False)
class Stop:
    donor: Donor
    flow: MeshFlow
    chain: Chain
    """At the donor's frame. A correction to its mesh carries on to the frames beyond."""
    direction: int
    fade: float


class Walk:
    """Yields stops, nearest first, for as long as `wanted` pixels of the crop lack sources."""

    def __init__(
        self, ctx: Context, target: Target, wanted: Floats, layer: int, steering: Steering
    ) -> None:
        self._ctx, self._steering = ctx, steering
        self._reach = SUBJECT_REACH if layer == SUBJECT else None
        self._chains = {direction: Chain(ctx, target.crop, layer) for direction in (-1, 1)}
        self._wanted = dict.fromkeys(self._chains, wanted)
        # A frame that shows only the rim's nearly visible pixels is not worth decoding.
        self._worth = np.maximum(target.hidden, _LEAST_WORTH)
        self._area = float((wanted * self._worth).sum())
        self._left = dict.fromkeys(self._chains, self._area)

    def __iter__(self) -> Iterator[Stop]:
        ctx = self._ctx
        visits = sorted(
            (abs(frame - ctx.frame), direction, frame, fade)
            for direction in self._chains
            for frame, fade in source_frames(
                ctx.frame, direction, ctx.shot, self._steering, self._reach
            )
        )
        for _, direction, goal, fade in visits:
            if not (chain := self._chains.get(direction)):
                continue
            before = chain.frame
            if at_cut := not chain.advance(goal):
                del self._chains[direction]
            flow: MeshFlow = ctx.fetch("flow", chain.frame)
            if chain.frame == before or flow.damaged or not is_allowed(chain.frame, self._steering):
                continue
            donor, wanted = Donor.plate(ctx, chain.frame), self._wanted[direction]
            gain = float((wanted * self._worth * clear_at(donor.packed, chain.mesh, wanted)).sum())
            if gain > min(_LEAST_GAIN * self._area, 0.3 * self._left[direction]):
                yield Stop(donor, flow, chain, direction, 1.0 if at_cut else fade)

    def satisfy(self, stop: Stop, given: Floats) -> None:
        """Notes how much of each pixel a stop gave."""
        wanted = self._wanted[stop.direction] * (1 - _SATISFIED * given)
        self._wanted[stop.direction] = wanted
        self._left[stop.direction] = left = float((wanted * self._worth).sum())
        if left < self._steering.effort.enough * self._area and not self.unseen.any():
            self._chains.pop(stop.direction, None)

    @property
    def unseen(self) -> Flags:
        """The wanted pixels that no stop has given any of."""
        return (self._wanted[-1] == 1) & (self._wanted[1] == 1)
