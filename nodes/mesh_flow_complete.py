"""MOVIE's second step: the motion of what is hidden."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import Pass, PerFrame
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.contract.serialiser import record_serialiser
from cleanplate.engine.values.mesh_flow import BACKGROUND, BACKWARD, FORWARD, SUBJECT, MeshFlow
from cleanplate.engine.values.types import MESH_FLOW
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.mesh import chain
from cleanplate.kernels.solver.camera import fit_camera
from cleanplate.kernels.solver.complete import interpolate, remembered
from cleanplate.kernels.tune import T
from cleanplate.nodes.analysis.chain import fetch_flow
from cleanplate.nodes.analysis.plate_node import PLATE_INPUTS, PlateNode

_FADE = 0.8
"""How much less each further neighbour counts."""
_ENOUGH = 1.0
"""The summed confidence at which a frame's own vertices count as much as its neighbours'."""


@dataclass(frozen=True, eq=False)
class Spatial:
    """The background completed from one frame alone, by direction."""

    camera: Floats
    meshes: Floats


class CompleteInSpace(PerFrame[Spatial]):
    def frames_needed(self, ctx: Context) -> Needs:
        return dict.fromkeys(("flow", "layout"), (ctx.frame,))

    def compute(self, ctx: Context) -> Spatial:
        flow = fetch_flow(ctx, ctx.frame)
        seen = list(zip(flow.meshes[:, BACKGROUND], flow.confidence[:, BACKGROUND], strict=True))
        camera = [fit_camera(mesh, belief, (4.0, 2.0, 1.0, 0.5)) for mesh, belief in seen]
        meshes = [interpolate(*pair, guide) for pair, guide in zip(seen, camera, strict=True)]
        return Spatial(np.stack(camera), np.stack(meshes))


@dataclass(frozen=True, eq=False)
class Completed:
    meshes: Floats


class CompleteInTime(PerFrame[Completed]):
    """A point that is hidden now had a depth, and so a parallax, in the frames that showed it."""

    serialiser = record_serialiser(Completed)

    references: int

    def frames_needed(self, ctx: Context) -> Needs:
        window = range(ctx.frame - self.references, ctx.frame + self.references + 1)
        return {"flow": window, "spatial": window}

    def compute(self, ctx: Context) -> Completed:
        flow: MeshFlow = ctx.fetch("flow")
        window = list(self._window(ctx))
        meshes = np.zeros_like(flow.meshes)
        for side in (BACKWARD, FORWARD):
            if flow.linked[side]:
                usable = [entry for entry in window if entry[1].linked[side]]
                meshes[side, BACKGROUND] = _background(usable, side)
                meshes[side, SUBJECT] = _subject(usable, side, meshes[side, BACKGROUND])
        return Completed(meshes)

    def _window(self, ctx: Context) -> Iterator["_Neighbour"]:
        """This frame, and then its neighbours as far as the cuts."""
        own = ctx.fetch("flow"), ctx.fetch("spatial")
        still = np.zeros_like(own[1].meshes[FORWARD])
        yield still, *own, 1.0
        for side, direction in ((BACKWARD, -1), (FORWARD, 1)):
            path, (flow, spatial) = still, own
            for distance in range(1, self.references + 1):
                if not flow.linked[side]:
                    break
                path = chain(path, spatial.meshes[side])
                frame = ctx.frame + direction * distance
                flow, spatial = ctx.fetch("flow", frame), ctx.fetch("spatial", frame)
                yield path, flow, spatial, _FADE**distance


_Neighbour = tuple[Floats, MeshFlow, Spatial, float]
"""The mesh to a frame, its motion as seen and as completed in space, and how much it counts."""


def _own_or_borrowed(
    motions: list[Floats], window: list[_Neighbour], side: int, layer: int
) -> Floats:
    """The first frame's motion, unless it saw next to nothing and its neighbours saw more."""
    seen = [float(flow.confidence[side, layer].sum()) for _, flow, _, _ in window]
    weights = [
        min(amount, _ENOUGH) * share + 1e-9
        for amount, (*_, share) in zip(seen, window, strict=True)
    ]
    borrowed = sum(m * w for m, w in zip(motions, weights, strict=True)) / sum(weights)
    own = min(seen[0] / _ENOUGH, 1.0)
    motion: Floats = own * motions[0] + (1 - own) * borrowed
    return motion


def _background(window: list[_Neighbour], side: int) -> Floats:
    camera = _own_or_borrowed([s.camera[side] for _, _, s, _ in window], window, side, BACKGROUND)
    parallax = remembered(
        [
            (
                path,
                spatial.meshes[side] - spatial.camera[side],
                flow.confidence[side, BACKGROUND],
                share,
            )
            for path, flow, spatial, share in window
        ]
    )
    own = window[0][1]
    return interpolate(
        own.meshes[side, BACKGROUND], own.confidence[side, BACKGROUND], camera + parallax
    )


def _subject(window: list[_Neighbour], side: int, background: Floats) -> Floats:
    if not any(flow.confidence[side, SUBJECT].any() for _, flow, _, _ in window):
        return background
    return _own_or_borrowed(
        [f.meshes[side, SUBJECT] for _, f, _, _ in window], window, side, SUBJECT
    )


class MeshFlowComplete(PlateNode):
    """Carries motion across the holes, from the vertices around them and from nearby frames."""

    inputs = {**PLATE_INPUTS, "flow": Input(MESH_FLOW, "The motion of what is visible.")}
    outputs = {"flow": MESH_FLOW}

    references: int = Field(4, ge=0, le=32)
    """How many frames on each side lend their meshes."""

    def passes(self) -> Mapping[str, Pass]:
        return {
            **super().passes(),
            "spatial": CompleteInSpace(),
            "completed": CompleteInTime(references=self.references),
        }

    def frames_needed(self, ctx: Context) -> Needs:
        return dict.fromkeys(("flow", "completed"), (ctx.frame,))

    def render(self, ctx: Context) -> MeshFlow:
        flow: MeshFlow = ctx.fetch("flow")
        completed: Completed = ctx.fetch("completed")
        return replace(flow, meshes=completed.meshes)
