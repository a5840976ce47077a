"""What the training loop needs to know about a model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from cleanplate.api import Progress
from cleanplate.training.adversary import Adversary

Batch = Mapping[str, Tensor]


@dataclass(frozen=True)
class Stage:
    """Takes `share` of the run, and updates the parameters whose names hold one of `trains`."""

    name: str
    share: float
    trains: tuple[str, ...] = ("",)
    adversarial: bool = False


@dataclass(frozen=True)
class Answer:
    """Pictures to score and to look at, each (batch, 3, height, width)."""

    given: Tensor
    result: Tensor
    truth: Tensor
    scored: Tensor | None = None
    """Where the result counts, if not everywhere."""


class Course(ABC):
    """A network, its examples and its losses."""

    network: nn.Module
    stages: Sequence[Stage]
    adversaries: Sequence[Adversary] = ()
    rate: float
    """The peak learning rate."""
    batch_size: int
    on_device = False
    """Whether its examples are made where the network is, which no worker process can reach."""

    def prepare(self, workers: int) -> Iterator[Progress]:
        """Does ahead, in that many processes, what the first steps would otherwise wait for."""
        return iter(())

    @abstractmethod
    def batch(self, rng: np.random.Generator) -> Batch: ...

    def validation_batch(self, rng: np.random.Generator) -> Batch:
        return self.batch(rng)

    @abstractmethod
    def loss(self, batch: Batch, stage: Stage) -> Tensor: ...

    @abstractmethod
    def answer(self, batch: Batch) -> Answer: ...
