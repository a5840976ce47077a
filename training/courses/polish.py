"""Teaches the polisher, on Propagate's own mistakes."""

import numpy as np
import torch
from torch import Tensor

from cleanplate.api import Graph
from cleanplate.networks.movie.polisher import Polisher
from cleanplate.training.adversary import Adversary
from cleanplate.training.course import Answer, Batch, Stage
from cleanplate.training.courses.holes import HoleCourse, hole_decibels
from cleanplate.training.rehearsal import Inputs, Rehearsals, with_motion

DETAIL = 0.2
"""The price of losing all the detail. Blur is the easy way to a smaller error."""


def polishing(graph: Graph, inputs: Inputs) -> str:
    fill = graph.add("fill", "Propagate", with_motion(graph, inputs, "normal"), candidates=True)
    return graph.add("polish", "Polish", {"fill": fill})


class PolishCourse(HoleCourse):
    network: Polisher
    batch_size = 8
    rate = 1e-3

    def __init__(
        self, network: Polisher, rehearsals: Rehearsals, shots: int, adapting: bool, trained: bool
    ) -> None:
        super().__init__(rehearsals, shots, adapting)
        self.network = network
        finish = Stage("PSNR and detail", 98)
        self.stages = [finish] if trained else [Stage("L1 and critic", 2, adversarial=True), finish]
        self.adversaries = [Adversary("compact")]

    def varied(
        self, rng: np.random.Generator, given: Tensor, order: list[int], gain: float
    ) -> Tensor:
        earlier, later = rng.permutation(2).tolist()
        pictures = [3 * picture + c for picture in (0, 1 + earlier, 1 + later, 3) for c in order]
        given = given[[*pictures, 12 + earlier, 12 + later, *range(14, len(given))]]
        given[:12] *= gain
        return given

    def loss(self, batch: Batch, stage: Stage) -> Tensor:
        answer, hole = self.answer(batch), batch["hole"]
        if stage.adversarial:
            known = (hole + batch["given"][:, -2:-1]).clamp(max=1)
            l1 = ((answer.result - answer.truth).abs() * hole).mean() / hole.mean()
            return l1 + self.adversaries[0].penalty(answer.result * known, answer.truth * known)
        lost = _detail_lost(answer.given, answer.result, hole)
        return hole_decibels(answer.result, answer.truth, hole) + DETAIL * lost

    def answer(self, batch: Batch) -> Answer:
        fill, hole = batch["given"][:, :3], batch["given"][:, -1:]
        return Answer(
            fill, fill + hole * self.network(batch["given"]), batch["truth"], batch["hole"]
        )


def _detail_lost(before: Tensor, after: Tensor, hole: Tensor) -> Tensor:
    """The share of the fill's gradients that is gone. Adding a pattern makes up for none of it."""
    old, new = _gradients(before), _gradients(after)
    strength = (old.square().sum(1, keepdim=True) + 1e-5).sqrt()
    removed = (old * (old - new)).sum(1, keepdim=True) / strength
    inner = hole[..., 1:, 1:]
    return (
        ((removed * inner).sum((1, 2, 3)) / ((strength * inner).sum((1, 2, 3)) + 1e-3))
        .clamp(min=-0.1)
        .mean()
    )


def _gradients(pictures: Tensor) -> Tensor:
    grey = pictures.mean(1, keepdim=True)
    return torch.cat([grey.diff(dim=2)[..., 1:], grey.diff(dim=3)[:, :, 1:]], 1)
