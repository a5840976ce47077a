"""MOVIE's estimation and completion modules, as the mesh nodes' `method: network`."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, PrivateAttr

from cleanplate.engine.cache.digest import content_digest
from cleanplate.engine.contract.context import Context
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.inference.runner import run
from cleanplate.engine.values.mesh_flow import BACKGROUND, BACKWARD, FORWARD, MeshFlow
from cleanplate.kernels.arrays import download, upload
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.mesh import mesh_shape
from cleanplate.kernels.solver.camera import fit_camera
from cleanplate.kernels.solver.pyramid import Pyramid
from cleanplate.nodes.trained import trained, weights_file

Method = Literal["solver", "network"]

_PARALLAX = 2.0
"""Pixels of departure from the camera's motion at which a vertex is half believed as background."""


class LearnedMesh(BaseModel):
    """A field of a pass, so that the weights enter its cache key."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    contents: str
    _weights: Path = PrivateAttr()  # Not a field: each worker of a farm may have its own copy.

    @classmethod
    def chosen(cls, method: Method, weights: Path | None) -> LearnedMesh | None:
        path = weights_file("mesh", weights)
        if method == "solver" and weights:
            raise CleanplateError("weights are only for method: network")
        if method == "solver":
            return None
        if not (contents := content_digest(path)):
            raise CleanplateError(f"there is no weights file {path}")
        network = cls(contents=contents)
        network._weights = path
        return network

    @staticmethod
    def files(method: Method, weights: Path | None) -> list[Path]:
        return [weights_file("mesh", weights)] if method == "network" else []

    def estimate(self, target: Pyramid, source: Pyramid) -> tuple[Floats, Floats]:
        """The motion from target to source, and the evidence that it is the background's."""
        frames = [
            np.concatenate([np.nan_to_num(grey), np.isfinite(grey)], dtype=np.float32)
            for grey in (download(target[0]), download(source[0]))
        ]
        rows, columns = mesh_shape(frames[0].shape)
        found = run(trained("mesh", self._weights).estimator, *frames)[:, :rows, :columns]
        mesh, trust = np.ascontiguousarray(found[:2]), np.ascontiguousarray(found[2])
        departure = mesh - fit_camera(mesh, trust, (4.0, 2.0, 1.0))
        belief = trust / np.square(1 + np.square(departure).sum(axis=0) / _PARALLAX**2)
        return upload(mesh), upload(belief)

    def complete(self, ctx: Context, side: int, references: int) -> Floats:
        """The background's mesh on one side of this frame. The pass must need its flow's window."""
        completer = trained("mesh", self._weights).completer
        own: MeshFlow = ctx.fetch("flow")
        rows, columns = own.confidence.shape[-2:]
        window = np.zeros((2 * completer.references + 1, 3, rows, columns), np.float32)
        for towards, direction in ((BACKWARD, -1), (FORWARD, 1)):
            for distance in range(min(references, completer.references) + 1):
                flow: MeshFlow = ctx.fetch("flow", ctx.frame + direction * distance)
                # The network knows only forward time, so backward meshes are given in reverse.
                slot = window[completer.references + (distance if towards == side else -distance)]
                slot[:2] = flow.meshes[side, BACKGROUND]
                slot[2] = np.minimum(2 * flow.confidence[side, BACKGROUND], 1)
                if not flow.linked[towards]:
                    break
        return run(completer, window)[:, :rows, :columns]
