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

KEPT = 1.0
"""The share of the fills' gradient strength to keep. Blur is the easy way to a smaller error."""
STIFFNESS = 30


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
        penalty = _blur_penalty(answer.given, answer.result, hole)
        return hole_decibels(answer.result, answer.truth, hole) + penalty

    def answer(self, batch: Batch) -> Answer:
        fill, hole = batch["given"][:, :3], batch["given"][:, -1:]
        return Answer(
            fill, fill + hole * self.network(batch["given"]), batch["truth"], batch["hole"]
        )


def _blur_penalty(before: Tensor, after: Tensor, hole: Tensor) -> Tensor:
    """Lost gradients have a price once the batch as a whole is too soft.

    So a wrong edge may go if a faint one is restored. Only the fill's own edges earn anything, or
    the network would add a pattern.
    """
    old, new = _gradients(before), _gradients(after)
    old_strength, new_strength = (
        (each.square().sum(1, keepdim=True) + 1e-5).sqrt() for each in (old, new)
    )

    def share(values: Tensor) -> Tensor:
        inner = hole[..., 1:, 1:]
        return (values * inner).sum((1, 2, 3)) / ((old_strength * inner).sum((1, 2, 3)) + 1e-3)

    shortfall = KEPT - share(new_strength.detach()).clamp(max=1.15).mean()
    lost = share((old * (old - new)).sum(1, keepdim=True) / old_strength)
    return (STIFFNESS * shortfall).clamp(0, 2) * lost.clamp(min=-0.15).mean()


def _gradients(pictures: Tensor) -> Tensor:
    grey = pictures.mean(1, keepdim=True)
    return torch.cat([grey.diff(dim=2)[..., 1:], grey.diff(dim=3)[:, :, 1:]], 1)
