"""The training loop, the same for every model."""

import itertools
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from threading import Event

import numpy as np
import torch
from torch import nn

from cleanplate.api import CleanplateError
from cleanplate.training import processes
from cleanplate.training.course import Batch, Course, Stage
from cleanplate.training.muon import Muon
from cleanplate.training.workers import results

WARM_UP = 0.01
COOL_DOWN = 0.8


@dataclass
class Tally:
    """How far a run has come."""

    step: int = 0
    stage: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0


@dataclass(frozen=True)
class Budget:
    """A run ends after `steps`, or after `minutes` if they are given."""

    steps: int = 1
    minutes: float | None = None

    def spent(self, tally: Tally) -> float:
        return tally.seconds / (60 * self.minutes) if self.minutes else tally.step / self.steps


class Trainer:
    """A step's examples depend only on the seed, the step and the process's rank."""

    def __init__(self, course: Course, preset: str, device: torch.device, seed: int) -> None:
        self.course, self.device, self.seed = course, device, seed
        self.tally = Tally()
        self.modules = nn.ModuleList([course.network, *(a.critic for a in course.adversaries)])
        self.modules.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.own = _optimisers(course, preset == "paper")
        self.optimisers = [*self.own, *(adversary.optimiser for adversary in course.adversaries)]
        self.half = _fast_in_bfloat16(device)

    def validation_batch(self, number: int) -> Batch:
        return self._placed(self.course.validation_batch(np.random.default_rng([0, 0, number])))

    def _placed(self, examples: Batch) -> Batch:
        return {name: tensor.to(self.device) for name, tensor in examples.items()}

    def run(
        self, budget: Budget, workers: int = 0, cancel: Event | None = None
    ) -> Iterator[tuple[Stage, float]]:
        """Trains until the budget is spent or it is cancelled. Gives each step's stage and loss."""
        examples = partial(_examples, self.course, self.seed, processes.rank())
        workers = 0 if self.course.on_device else workers
        batches = results(examples, itertools.count(self.tally.step), workers)
        while (spent := budget.spent(self.tally)) < 1:
            started, cpu_started = time.monotonic(), time.process_time()
            stage = self._stage_at(spent)
            loss = self._step(self._placed(next(batches)), stage, _rate_at(spent))
            # Averaged, so that every process sees the same clock and stops on the same step.
            own = [loss, time.monotonic() - started, bool(cancel and cancel.is_set())]
            loss, seconds, asked = processes.averaged(
                torch.tensor(own, device=self.device)
            ).tolist()
            if not math.isfinite(loss):
                raise CleanplateError(f"training diverged at step {self.tally.step + 1}")
            self.tally.step += 1
            self.tally.seconds += seconds
            self.tally.cpu_seconds += time.process_time() - cpu_started
            yield stage, loss
            if asked:
                return

    def _stage_at(self, spent: float) -> Stage:
        """A slow step may outlast a short stage's share of the clock, but none is skipped."""
        stages = self.course.stages
        ends = np.cumsum([stage.share for stage in stages])
        due = int(np.searchsorted(ends, spent * ends[-1], side="right"))
        self.tally.stage = min(due, self.tally.stage + 1)
        return stages[self.tally.stage]

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.half)

    def _step(self, batch: Batch, stage: Stage, rate: float) -> float:
        network = self.course.network
        for name, parameter in network.named_parameters():
            parameter.requires_grad_(any(part in name for part in stage.trains))
        with self._precision():
            loss = self.course.loss(batch, stage)
        loss.backward()  # type: ignore[no-untyped-call]
        processes.average_gradients(network.parameters())
        for optimiser in self.own:
            for group in optimiser.param_groups:
                group["lr"] = rate * self.course.rate
            with self._precision():
                optimiser.step()
            optimiser.zero_grad()
        return loss.item()


def _examples(course: Course, seed: int, rank: int, step: int) -> Batch:
    return course.batch(np.random.default_rng([seed, 1 + rank, step]))


def _optimisers(course: Course, paper: bool) -> list[torch.optim.Optimizer]:
    parameters = list(course.network.parameters())
    if paper:
        return [torch.optim.RMSprop(parameters, course.rate, alpha=0.9)]
    matrices = [parameter for parameter in parameters if parameter.ndim > 1]
    vectors = [parameter for parameter in parameters if parameter.ndim <= 1]
    muon = Muon(matrices, course.rate, weight_decay=0.1)
    return [muon, torch.optim.Adam(vectors, course.rate)] if vectors else [muon]


def _rate_at(spent: float) -> float:
    return min(0.1 + spent / WARM_UP, 1, (1 - spent) / COOL_DOWN)


def _fast_in_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
