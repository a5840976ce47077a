"""MOVIE's first step: the motion of what is visible."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from operator import itemgetter
from pathlib import Path

import numpy as np

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import Pass, PerFrame
from cleanplate.engine.contract.serialiser import record_serialiser
from cleanplate.engine.values.mesh_flow import BACKGROUND, BACKWARD, FORWARD, SUBJECT, MeshFlow
from cleanplate.engine.values.types import MESH_FLOW
from cleanplate.kernels.arrays import download, resident, upload
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.mesh import chain, invert, mesh_shape
from cleanplate.kernels.solver.complete import without_strays
from cleanplate.kernels.solver.pyramid import Pyramid
from cleanplate.kernels.solver.search import likely_shifts
from cleanplate.kernels.solver.solve import estimate, realign
from cleanplate.kernels.solver.subject import clear_of_subject, find_subject
from cleanplate.kernels.solver.unlikeness import unlikeness
from cleanplate.nodes.analysis.plate_node import PLATE_INPUTS, PlateNode, Quality, require_in_shot
from cleanplate.nodes.learned_mesh import LearnedMesh, Method
from cleanplate.nodes.shipped_models import ESTIMATOR

_STEPS = {"draft": (1, 2, 3, 3, 3), "normal": (2, 3, 3, 3, 3), "best": (4, 5, 5, 5, 5)}
_ALIKE = 0.3
_CUT = 0.62
"""The unlikeness above which two frames are not of one shot."""
_ROUND_TRIP = 0.3
"""Pixels by which going forward and back may miss before confidence halves."""


@dataclass(frozen=True, eq=False)
class Pair:
    """The background's motion between two frames, each mesh on the frame that it starts from."""

    meshes: Floats
    confidence: Floats
    unlikeness: float


def _attempts(
    earlier: Pyramid, later: Pyramid, quality: Quality
) -> Iterator[tuple[float, Floats, Floats]]:
    """A large subject can mislead the coarsest level, so later attempts start one finer."""
    for levels, count in ((len(earlier), 1), (max(len(earlier) - 1, 1), 3)):
        pair = earlier[:levels], later[:levels]
        for shift in islice(likely_shifts(pair[0][-1], pair[1][-1]), count):
            mesh, evidence = estimate(*pair, shift, _STEPS[quality])
            yield (unlike := unlikeness(earlier, later, mesh)), mesh, evidence
            if unlike < _ALIKE:
                return


def solve_pair(
    earlier: Pyramid, later: Pyramid, quality: Quality, network: LearnedMesh | None = None
) -> Pair:
    if network:
        forward, forward_evidence = network.estimate(earlier, later)
        backward, backward_evidence = network.estimate(later, earlier)
        unlike = unlikeness(earlier, later, forward)
    else:
        attempts = _attempts(earlier, later, quality)
        unlike, forward, forward_evidence = min(attempts, key=itemgetter(0))
        backward, backward_evidence = realign(later, earlier, invert(forward), (1, 2), 4.0)
    confidence = [
        evidence / (1 + np.square(chain(there, back)).sum(axis=0) / _ROUND_TRIP**2)
        for evidence, there, back in (
            (backward_evidence, backward, forward),
            (forward_evidence, forward, backward),
        )
    ]
    meshes = np.stack([backward, forward])
    return Pair(download(meshes), download(np.stack(confidence)), unlike)


class SolvePair(PerFrame[Pair]):
    """From this frame to the one `gap` later."""

    quality: Quality
    network: LearnedMesh | None
    gap: int

    def frames_needed(self, ctx: Context) -> Needs:
        return {"pyramid": (ctx.frame, ctx.frame + self.gap)}

    def compute(self, ctx: Context) -> Pair:
        if ctx.frame + self.gap not in ctx.shot:
            return Pair(np.zeros(0, np.float32), np.zeros(0, np.float32), 1.0)
        return solve_pair(
            ctx.fetch("pyramid"),
            ctx.fetch("pyramid", ctx.frame + self.gap),
            self.quality,
            self.network,
        )


class SolveNeighbours(SolvePair):
    serialiser = record_serialiser(Pair)

    gap: int = 1


@dataclass(frozen=True, eq=False)
class Visible:
    """A `MeshFlow`'s own arrays."""

    meshes: Floats
    confidence: Floats
    subject: Floats
    linked: np.ndarray
    damaged: bool


class SolveLayers(PerFrame[Visible]):
    """Joins a frame to its neighbours, then finds what else moves in it."""

    serialiser = record_serialiser(Visible)

    quality: Quality
    cuts: tuple[int, ...] | None

    def frames_needed(self, ctx: Context) -> Needs:
        frame = ctx.frame
        return {
            "pair": range(frame - 2, frame + 2),
            "bridge": range(frame - 2, frame + 1),
            "pyramid": range(frame - 1, frame + 2),
        }

    def compute(self, ctx: Context) -> Visible:
        target: Pyramid = ctx.fetch("pyramid")
        _, height, width = target[0].shape
        meshes = np.zeros((2, 2, 2, *mesh_shape((height, width))), np.float32)
        confidence = np.zeros((2, 2, *meshes.shape[-2:]), np.float32)
        linked, sources = np.zeros(2, np.bool_), {}
        damaged = self._is_damaged(ctx, ctx.frame)
        for side, other in ((BACKWARD, ctx.frame - 1), (FORWARD, ctx.frame + 1)):
            earlier = min(ctx.frame, other)
            if damaged or self._is_damaged(ctx, other):
                bridge: Pair = ctx.fetch("bridge", (ctx.frame if damaged else other) - 1)
                meshes[side], linked[side] = bridge.meshes[side] / 2, True
                confidence[side, BACKGROUND] = bridge.confidence[side]
            elif other in ctx.shot and not self._is_cut(ctx, earlier):
                pair: Pair = ctx.fetch("pair", earlier)
                found = without_strays(resident(pair.meshes)[side], resident(pair.confidence)[side])
                meshes[side], confidence[side, BACKGROUND] = map(download, found)
                linked[side] = True
                sources[side] = ctx.fetch("pyramid", other)
        subject = np.zeros((height // 2, width // 2), np.float32)
        if sources and self.quality != "draft":
            background = {side: upload(meshes[side, BACKGROUND]) for side in sources}
            if rest := find_subject(target, sources, background):
                likelihood, motions = rest
                subject = download(likelihood)
                clear = clear_of_subject(likelihood, confidence.shape)
                confidence[:, BACKGROUND] *= download(clear)
                for side, motion in motions.items():
                    meshes[side, SUBJECT], confidence[side, SUBJECT] = map(download, motion)
        return Visible(meshes, confidence, subject, linked, damaged)

    def _is_cut(self, ctx: Context, earlier: int) -> bool:
        return _is_broken(ctx, earlier) if self.cuts is None else earlier + 1 in self.cuts

    def _is_damaged(self, ctx: Context, frame: int) -> bool:
        return (
            frame - 1 in ctx.shot
            and frame + 1 in ctx.shot
            and not {frame, frame + 1} & set(self.cuts or ())
            and _is_broken(ctx, frame - 1)
            and _is_broken(ctx, frame)
            and not _is_broken(ctx, frame - 1, "bridge")
        )


def _is_broken(ctx: Context, earlier: int, span: str = "pair") -> bool:
    pair: Pair = ctx.fetch(span, earlier)
    return pair.unlikeness > _CUT


class MeshFlowEstimate(PlateNode):
    """Solves the motion of the visible background and of what moves before it, and finds cuts."""

    inputs = {**PLATE_INPUTS, "mask": replace(PLATE_INPUTS["mask"], optional=True)}
    outputs = {"flow": MESH_FLOW}
    models = ESTIMATOR

    quality: Quality = "normal"
    """How long the solver works. `draft` solves the background alone."""
    cuts: tuple[int, ...] | None = None
    """The first frame after each cut, in place of detection. An empty list means no cuts."""
    method: Method = "solver"
    """What estimates the background's motion. The solver is the more accurate."""
    weights: Path | None = None
    """For `network`: a file from `cleanplate train mesh`. By default, the shipped one."""

    def weights_read(self) -> Sequence[Path]:
        return LearnedMesh.files(self.method, self.weights)

    def passes(self) -> Mapping[str, Pass]:
        network = LearnedMesh.chosen(self.method, self.weights)
        return {
            **super().passes(),
            "pair": SolveNeighbours(quality=self.quality, network=network),
            "bridge": SolvePair(quality=self.quality, network=network, gap=2),
            "layers": SolveLayers(quality=self.quality, cuts=self.cuts),
        }

    def frames_needed(self, ctx: Context) -> Needs:
        for cut in self.cuts or ():
            require_in_shot(ctx, cut, "a cut at frame")
        return dict.fromkeys(("layout", "layers"), (ctx.frame,))

    def render(self, ctx: Context) -> MeshFlow:
        found: Visible = ctx.fetch("layers")
        before, after = map(bool, found.linked)
        return MeshFlow(
            ctx.fetch("layout"),
            found.meshes,
            found.confidence,
            found.subject,
            (before, after),
            found.damaged,
        )
