"""Teaches the inpainter, on clips that VRNInpaint itself has aligned."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cleanplate.api import Graph
from cleanplate.networks.vrn.generator import Depth
from cleanplate.networks.vrn.inpainter import Inpainter
from cleanplate.training.adversary import Adversary
from cleanplate.training.course import Answer, Batch, Stage
from cleanplate.training.courses.holes import HoleCourse, hole_decibels
from cleanplate.training.courses.vrn_stages import DEPTHS, vrn_stages
from cleanplate.training.rehearsal import Inputs, Rehearsals, with_motion

HOLE_WEIGHT = 10


def inpainting(graph: Graph, inputs: Inputs) -> str:
    return graph.add("inpaint", "VRNInpaint", with_motion(graph, inputs, "draft"))


class InpaintCourse(HoleCourse):
    network: Inpainter

    def __init__(
        self, network: Inpainter, rehearsals: Rehearsals, shots: int, adapting: bool, trained: bool
    ) -> None:
        super().__init__(rehearsals, shots, as_it_is=adapting or not network.compact)
        preset = "compact" if network.compact else "paper"
        self.network = network
        self.stages = vrn_stages(preset, trained)
        self.adversaries = [Adversary(preset), Adversary(preset)]
        self.rate, self.batch_size = (1.5e-3, 4) if network.compact else (1e-4, 1)

    def varied(
        self, rng: np.random.Generator, given: Tensor, order: list[int], gain: float
    ) -> Tensor:
        clip = torch.unflatten(given, 0, (-1, 4))[:, [*order, 3]]
        clip[:, :3] *= gain
        if rng.random() < 0.5:
            clip[1:] = clip[1:].roll(len(clip) // 2, 0)
        return clip

    def loss(self, batch: Batch, stage: Stage) -> Tensor:
        clip, truth, hole = batch["given"], batch["truth"], batch["hole"]
        depth, visible = DEPTHS[stage.name], clip[:, 0, 3:]
        known = (visible + hole).clamp(max=1)
        if depth == Depth.ENCODER_DECODER:
            if not self.network.compact:  # The paper's first step restores whole frames.
                clip = torch.cat([truth, known], 1)[:, None]
            return functional.mse_loss(self.network(clip, depth) * known, truth * known)
        result: Tensor = self.network(clip, depth)
        if not stage.adversarial:
            return hole_decibels(result, truth, hole)
        whole, part = self.adversaries
        return (
            ((result - truth).abs() * (HOLE_WEIGHT * hole + visible)).mean()
            + whole.penalty(torch.lerp(truth, result, hole), truth)
            + part.penalty(result * hole, truth * hole)
        )

    def answer(self, batch: Batch) -> Answer:
        draft, hole = batch["given"][:, 0, :3], batch["hole"]
        result = torch.lerp(draft, self.network(batch["given"]), (4 * hole).clamp(max=1))
        return Answer(draft, result, batch["truth"], hole)
