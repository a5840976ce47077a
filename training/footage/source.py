"""Picks footage from a library: part of a real sequence, or a scene generated from stills."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from cleanplate.training.footage.scene import Scene
from cleanplate.training.library import Half, Library, Picture, widened


class Footage(Protocol):
    shape: tuple[int, int]

    def render(self, time: int) -> Picture:
        """NaN where the answer is not known."""


class Excerpt:
    """A sequence from a random frame, played forth and back."""

    def __init__(self, rng: np.random.Generator, frames: Sequence[Half]) -> None:
        self.frames, self.start = frames, int(rng.integers(2 * len(frames)))
        self.shape = frames[0].shape[0], frames[0].shape[1]

    def render(self, time: int) -> Picture:
        last = len(self.frames) - 1
        return widened(self.frames[abs((self.start + time + last) % (2 * last) - last)])


def footage(rng: np.random.Generator, library: Library, height: int, width: int) -> Footage:
    """A sequence keeps its own size."""
    shot = library.shots[int(rng.integers(len(library.shots)))]
    return Excerpt(rng, shot) if len(shot) > 1 else Scene(rng, library, height, width)
