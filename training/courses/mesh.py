"""Teaches the two mesh modules by MOVIE's hybrid loss. They never see a true motion."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cleanplate.api import Progress
from cleanplate.networks.movie.completer import REFERENCES, MeshNetworks
from cleanplate.networks.movie.estimator import CELL, pyramid, trust
from cleanplate.networks.movie.warping import warp
from cleanplate.training.course import Answer, Batch, Course, Stage
from cleanplate.training.footage.holes import Holes
from cleanplate.training.footage.source import footage
from cleanplate.training.library import Half, Library, narrowed, widened
from cleanplate.training.workers import results

SHAPE = 192, 256
FRAMES = 2 * REFERENCES + 2
CLIPS = 1200
SMOOTHNESS = 0.02


class MeshCourse(Course):
    network: MeshNetworks
    batch_size = 2

    def __init__(self, network: MeshNetworks, library: Library, seed: int) -> None:
        self.network, self.library, self.seed = network, library, seed
        self.stages = [Stage("hybrid loss", 1)]
        self.rate = 3e-3
        self.clips: dict[int, Half] = {}

    def prepare(self, workers: int) -> Iterator[Progress]:
        yield Progress("generating clips", 0, CLIPS)
        for number, clip in enumerate(results(self._generate, range(CLIPS), workers)):
            self.clips[number] = np.array(clip)
            yield Progress("generating clips", number + 1, CLIPS)

    def _clip(self, number: int) -> Half:
        if number not in self.clips:
            self.clips[number] = self._generate(number)
        return self.clips[number]

    def _generate(self, number: int) -> Half:
        rng = np.random.default_rng([self.seed, number])
        source, stride = footage(rng, self.library, *SHAPE), int(rng.choice([1, 1, 1, 2]))
        top, left = (
            rng.integers(max(a - b, 0) + 1) for a, b in zip(source.shape, SHAPE, strict=True)
        )
        clip = np.full((FRAMES, *SHAPE), np.nan, np.float32)
        for index, frame in enumerate(clip):
            crop = source.render(stride * (index - REFERENCES))[top:, left:][: SHAPE[0], : SHAPE[1]]
            frame[: crop.shape[0], : crop.shape[1]] = crop @ np.full(3, 1 / 3, np.float32)
        return narrowed(clip)

    def batch(self, rng: np.random.Generator) -> Batch:
        clips, holes, used = [], [], []
        for _ in range(self.batch_size):
            time, down, across = rng.choice([-1, 1], 3)
            clips.append(widened(self._clip(int(rng.integers(CLIPS))))[::time, ::down, ::across])
            hole = Holes(rng, *SHAPE)
            holes.append([hole.at(index) for index in range(FRAMES)])
            # Near a cut, or by the user's choice, a window has fewer meshes.
            before, after = rng.choice([0, 1, *[REFERENCES] * 4], 2)
            used.append([-before <= index - REFERENCES <= after for index in range(FRAMES - 1)])
        grey, hidden = torch.from_numpy(np.stack(clips)), torch.from_numpy(np.array(holes))
        if rng.random() < 0.3:
            grey, hidden = grey.transpose(2, 3), hidden.transpose(2, 3)
        known = grey.isfinite()
        return {
            "grey": grey.nan_to_num(),
            "known": known.float(),
            "visible": (known & ~hidden).float(),
            "used": torch.tensor(used).float(),
        }

    def loss(self, batch: Batch, stage: Stage) -> Tensor:
        visible_loss, mesh = self._solve(batch)
        pair = slice(REFERENCES, REFERENCES + 2)
        whole = torch.stack([batch["grey"][:, pair], batch["known"][:, pair]], 2)
        hole = 1 - batch["visible"][:, REFERENCES, None]
        loss = visible_loss
        mesh = mesh / 2
        for level in pyramid(whole.flatten(0, 1))[:-3:-1]:
            here, there = level[0::2], level[1::2]
            hole = functional.avg_pool2d(hole, 2)
            error, weight = _mismatch(here, there, mesh)
            loss = loss + _mean(error, weight) + _mean(error, weight * hole) + _roughness(mesh)
            mesh = mesh[:, :, ::2, ::2] / 2
        return loss

    def _solve(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The loss on what is visible, and the completed mesh of the middle frame."""
        frames = torch.stack([batch["grey"], batch["visible"]], 2)
        levels = [
            torch.unflatten(level, 0, frames.shape[:2]) for level in pyramid(frames.flatten(0, 1))
        ]
        here = [level[:, :-1].flatten(0, 1) for level in levels]
        there = [level[:, 1:].flatten(0, 1) for level in levels]
        meshes = self.network.estimator.meshes(here, there)
        losses = [
            _mean(*_mismatch(ours, theirs, mesh)) + _roughness(mesh)
            for ours, theirs, mesh in zip(here, there, meshes, strict=True)
        ]
        trusted = trust(here[-1], there[-1], meshes[-1].detach())
        trusted = trusted * batch["used"].reshape(-1, 1, 1, 1)
        window = torch.cat([2 * meshes[-1], trusted], 1)
        rows, columns = window.shape[2:]
        padded = functional.pad(window, (0, -columns % 8, 0, -rows % 8))
        completed = self.network.completer(torch.unflatten(padded, 0, (len(frames), -1)))
        return torch.stack(losses).sum(), completed[..., :rows, :columns]

    def answer(self, batch: Batch) -> Answer:
        here, there = (batch["grey"][:, index, None] for index in (REFERENCES, REFERENCES + 1))
        visible = batch["visible"][:, REFERENCES, None]
        known = batch["known"][:, REFERENCES : REFERENCES + 2]
        moved = warp(torch.cat([there, known[:, 1:]], 1), self._solve(batch)[1], 2 * CELL)
        result = here * visible + moved[:, :1] * (1 - visible)
        given, result, truth = (
            grey.expand(-1, 3, -1, -1) for grey in (here * visible, result, here)
        )
        return Answer(given, result, truth, (1 - visible) * known[:, :1] * (moved[:, 1:] > 0.99))


def _mismatch(here: Tensor, there: Tensor, mesh: Tensor) -> tuple[Tensor, Tensor]:
    """The L1 error of each pixel, and its weight. Hiding a pixel earns the mesh nothing."""
    moved = warp(there, mesh, CELL)
    return (moved[:, :1] - here[:, :1]).abs(), here[:, 1:] * moved[:, 1:].detach()


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum() / (weight.sum() + 1)


def _roughness(mesh: Tensor) -> Tensor:
    """Flat areas say nothing about their motion, so bending has a small price."""
    return SMOOTHNESS * (mesh.diff(2, 2).abs().mean() + mesh.diff(2, 3).abs().mean())
