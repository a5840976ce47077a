"""What the courses that learn from rehearsals share."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cleanplate.api import Progress
from cleanplate.training.course import Batch, Course
from cleanplate.training.rehearsal import Rehearsals
from cleanplate.training.workers import results

HELD_OUT = 12
"""Rehearsals that only validation sees."""


class HoleCourse(Course):
    """A batch holds `given`, `truth`, and `hole`, which is how much each pixel counts."""

    crop: tuple[int, int] = 80, 80

    def __init__(self, rehearsals: Rehearsals, shots: int, as_it_is: bool) -> None:
        self.rehearsals, self.shots, self.as_it_is = rehearsals, shots, as_it_is

    @abstractmethod
    def varied(
        self, rng: np.random.Generator, given: Tensor, order: list[int], gain: float
    ) -> Tensor:
        """One example's input, with its colours in this order and at this gain, in either time."""

    def prepare(self, workers: int) -> Iterator[Progress]:
        numbers = range(HELD_OUT + self.shots)
        yield Progress("rehearsing", 0, len(numbers))
        self.rehearsals.rehearsed(0)  # Compiles the kernels, which each worker would otherwise do.
        for done, _ in enumerate(results(self.rehearsals.rehearsed, numbers, workers), 1):
            yield Progress("rehearsing", done, len(numbers))

    def batch(self, rng: np.random.Generator) -> Batch:
        return self._batch(rng, range(HELD_OUT, HELD_OUT + self.shots), not self.as_it_is)

    def validation_batch(self, rng: np.random.Generator) -> Batch:
        return self._batch(rng, range(HELD_OUT), vary=False)

    def _batch(self, rng: np.random.Generator, shots: range, vary: bool) -> Batch:
        """A shot is learnt as it is. Generated footage is varied, or it is learnt by heart."""
        examples = []
        for _ in range(self.batch_size):
            planes = torch.from_numpy(self.rehearsals.lesson(rng, shots))
            order, gain = [0, 1, 2], 1.0
            if vary:
                planes = _reshaped(rng, planes)
                order, gain = (
                    rng.permutation(3).tolist(),
                    rng.choice([-1, 1]) * rng.uniform(0.6, 1.3),
                )
            planes = self._cropped(rng, planes).float()
            given = self.varied(rng, planes[:-4], order, gain)
            examples.append((given, gain * planes[-4:-1][order], planes[-1:]))
        given, truth, hole = (torch.stack(part) for part in zip(*examples, strict=True))
        return {"given": given, "truth": truth, "hole": hole}

    def _cropped(self, rng: np.random.Generator, planes: Tensor) -> Tensor:
        """Round a pixel of the hole, and padded as the model runner pads."""
        rows, columns = np.nonzero((planes[-1] >= planes[-1].max() / 2).numpy())
        chosen = rng.integers(len(rows))
        for axis, middle, side in zip(
            (1, 2), (rows[chosen], columns[chosen]), self.crop, strict=True
        ):
            length = min(side, planes.shape[axis])
            start = np.clip(middle - side // 2, 0, planes.shape[axis] - length)
            planes = planes.narrow(axis, int(start), length)
        return functional.pad(
            planes, (0, self.crop[1] - planes.shape[2], 0, self.crop[0] - planes.shape[1])
        )


def _reshaped(rng: np.random.Generator, planes: Tensor) -> Tensor:
    planes = planes.flip([axis for axis in (1, 2) if rng.random() < 0.5])
    if rng.random() < 0.5:
        planes = planes.transpose(1, 2)
    if rng.random() < 0.5:
        zoom = rng.uniform(0.7, 1.3, 2).tolist()
        planes = functional.interpolate(planes[None], scale_factor=zoom, mode="nearest-exact")[0]
    return planes


def hole_decibels(result: Tensor, truth: Tensor, hole: Tensor) -> Tensor:
    """The log of each example's squared error in its hole: lowering it raises the mean PSNR."""
    squares = ((result - truth).square().mean(1, keepdim=True) * hole).sum((1, 2, 3))
    return (squares / (hole.sum((1, 2, 3)) + 1) + 2e-4).log().mean()
