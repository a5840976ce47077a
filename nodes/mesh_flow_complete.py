"""MOVIE's second step: the motion of what is hidden."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import Field

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import Pass, PerFrame
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.contract.serialiser import record_serialiser
from cleanplate.engine.values.mesh_flow import BACKGROUND, BACKWARD, FORWARD, SUBJECT, MeshFlow
from cleanplate.engine.values.types import MESH_FLOW
from cleanplate.kernels.arrays import download, resident, upload
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.mesh import chain
from cleanplate.kernels.solver.camera import fit_camera
from cleanplate.kernels.solver.complete import CAMERA_TOLERANCES, interpolate, remembered
from cleanplate.nodes.analysis.chain import fetch_flow
from cleanplate.nodes.analysis.plate_node import PLATE_INPUTS, PlateNode
from cleanplate.nodes.learned_mesh import LearnedMesh, Method
from cleanplate.nodes.shipped_models import COMPLETER

_FADE = 0.8
"""How much less each further neighbour counts."""
_ENOUGH = 1.0
"""The summed confidence at which a frame's own vertices count as much as its neighbours'."""


@dataclass(frozen=True, eq=False)
class Spatial:
    """The background completed from one frame alone, by direction."""

    camera: Floats
    meshes: Floats
    """On the render's device, as `parallax` is."""
    parallax: Floats
    """The meshes less the camera's motion, and then their confidence."""


class CompleteInSpace(PerFrame[Spatial]):
    def frames_needed(self, ctx: Context) -> Needs:
        return dict.fromkeys(("flow", "layout"), (ctx.frame,))

    def compute(self, ctx: Context) -> Spatial:
        flow = fetch_flow(ctx, ctx.frame)
        seen = flow.meshes[:, BACKGROUND], flow.confidence[:, BACKGROUND]
        camera = np.stack(
            [fit_camera(*pair, CAMERA_TOLERANCES) for pair in zip(*seen, strict=True)]
        )
        measured, belief, guide = map(upload, (*seen, camera))
        meshes = np.stack(list(map(interpolate, measured, belief, guide, strict=True)))
        return Spatial(camera, meshes, np.concatenate([meshes - guide, belief[:, None]], axis=1))


class Neighbour(NamedTuple):
    path: Floats
    """The mesh from the frame being completed to this one."""
    flow: MeshFlow
    spatial: Spatial
    share: float


@dataclass(frozen=True, eq=False)
class Completed:
    meshes: Floats


class CompleteInTime(PerFrame[Completed]):
    """A point that is hidden now had a depth, and so a parallax, in the frames that showed it."""

    serialiser = record_serialiser(Completed)

    references: int
    network: LearnedMesh | None

    def frames_needed(self, ctx: Context) -> Needs:
        window = range(ctx.frame - self.references, ctx.frame + self.references + 1)
        return {"flow": window, "spatial": window}

    def compute(self, ctx: Context) -> Completed:
        flow: MeshFlow = ctx.fetch("flow")
        window = list(self._window(ctx))
        meshes = np.zeros_like(flow.meshes)
        for side in (BACKWARD, FORWARD):
            if flow.linked[side]:
                usable = [neighbour for neighbour in window if neighbour.flow.linked[side]]
                meshes[side, BACKGROUND] = (
                    self.network.complete(ctx, side, self.references)
                    if self.network
                    else _background(usable, side)
                )
                meshes[side, SUBJECT] = _subject(usable, side, meshes[side, BACKGROUND])
        return Completed(meshes)

    def _window(self, ctx: Context) -> Iterator[Neighbour]:
        """This frame, and then its neighbours as far as the cuts."""
        spatial: Spatial = ctx.fetch("spatial")
        yield (own := Neighbour(np.zeros_like(spatial.meshes[0]), ctx.fetch("flow"), spatial, 1.0))
        for side, direction in ((BACKWARD, -1), (FORWARD, 1)):
            last = own
            for distance in range(1, self.references + 1):
                if not last.flow.linked[side]:
                    break
                frame = ctx.frame + direction * distance
                path = chain(last.path, last.spatial.meshes[side])
                flow, spatial = ctx.fetch("flow", frame), ctx.fetch("spatial", frame)
                yield (last := Neighbour(path, flow, spatial, _FADE**distance))


def _own_or_borrowed(
    motions: list[Floats], window: list[Neighbour], side: int, layer: int
) -> Floats:
    """The first frame's motion, unless it saw next to nothing and its neighbours saw more."""
    seen = np.array([min(n.flow.confidence[side, layer].sum() / _ENOUGH, 1) for n in window])
    weights = seen * [neighbour.share for neighbour in window] + 1e-9
    motion = seen[0] * motions[0] + (1 - seen[0]) * np.average(motions, axis=0, weights=weights)
    return np.asarray(motion, np.float32)


def _background(window: list[Neighbour], side: int) -> Floats:
    camera = _own_or_borrowed([n.spatial.camera[side] for n in window], window, side, BACKGROUND)
    paths, _, spatial, shares = zip(*window, strict=True)
    guide = upload(camera) + remembered(paths, [each.parallax[side] for each in spatial], shares)
    own = window[0].flow
    mesh, belief = (resident(array)[side, BACKGROUND] for array in (own.meshes, own.confidence))
    return download(interpolate(mesh, belief, guide))


def _subject(window: list[Neighbour], side: int, background: Floats) -> Floats:
    if not any(n.flow.confidence[side, SUBJECT].any() for n in window):
        return background
    return _own_or_borrowed([n.flow.meshes[side, SUBJECT] for n in window], window, side, SUBJECT)


class MeshFlowComplete(PlateNode):
    """Carries motion across the holes, from the vertices around them and from nearby frames."""

    inputs = {**PLATE_INPUTS, "flow": Input(MESH_FLOW, "The motion of what is visible.")}
    outputs = {"flow": MESH_FLOW}
    models = COMPLETER

    references: int = Field(4, ge=0, le=32)
    """How many frames on each side lend their meshes."""
    method: Method = "solver"
    """What completes the background's motion. The network uses at most 2 references."""
    weights: Path | None = None
    """For `network`: a file from `cleanplate train mesh`. By default, the shipped one."""

    def weights_read(self) -> Sequence[Path]:
        return LearnedMesh.files(self.method, self.weights)

    def passes(self) -> Mapping[str, Pass]:
        network = LearnedMesh.chosen(self.method, self.weights)
        return {
            **super().passes(),
            "spatial": CompleteInSpace(),
            "completed": CompleteInTime(references=self.references, network=network),
        }

    def frames_needed(self, ctx: Context) -> Needs:
        return dict.fromkeys(("flow", "completed"), (ctx.frame,))

    def render(self, ctx: Context) -> MeshFlow:
        flow: MeshFlow = ctx.fetch("flow")
        completed: Completed = ctx.fetch("completed")
        return replace(flow, meshes=completed.meshes)
