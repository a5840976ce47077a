"""Video-Restoration-Net's generator of incomplete videos: random shapes on random tracks."""

import numpy as np
from numpy.typing import NDArray

from cleanplate.training.footage.paths import log_uniform, similarity
from cleanplate.training.footage.shapes import Piece, blob, centred, figure, roaming
from cleanplate.training.footage.source import Footage


class Holes:
    """One or two holes, each a moving figure, a fixed logo or a wire."""

    def __init__(self, rng: np.random.Generator, height: int, width: int) -> None:
        self.shape = height, width
        self.pieces = [piece for _ in range(1 + (rng.random() < 0.2)) for piece in self._hole(rng)]

    def _hole(self, rng: np.random.Generator) -> list[Piece]:
        height, width = self.shape
        radius = np.sqrt(height * width) * rng.triangular(0.02, 0.18, 0.23)
        path, kind = roaming(rng, height, width, log_uniform(rng, 0.5, 4)), rng.random()
        if kind < 0.55:
            return figure(rng, radius, path)
        if kind < 0.95:
            place = similarity(*rng.uniform(-0.25, 0.25, 2) * (width, height))
            return [Piece(blob(rng, radius, radius), lambda _: place)]
        tilt = similarity(angle=rng.uniform(0, np.pi))
        return [Piece(blob(rng, width, rng.uniform(2, 6)), lambda time: path(time) @ tilt)]

    def at(self, time: float) -> NDArray[np.bool_]:
        canvas = np.zeros(self.shape, np.uint8)
        for piece in self.pieces:
            piece.draw(canvas, centred(*self.shape) @ piece.path(time))
        return canvas > 0


class Echoes:
    """A shot's own holes, from another moment and mirrored, so that they hide what is known.

    They have the size and the speed of what the network will be asked to fill.
    """

    def __init__(self, rng: np.random.Generator, shot: Footage) -> None:
        self.shot, self.delay = shot, int(rng.integers(1000))
        self.axes = [(), (0,), (1,), (1,), (0, 1)][rng.integers(5)]
        self.shift = tuple((rng.uniform(-0.2, 0.2, 2) * shot.shape).astype(int).tolist())

    def at(self, time: int) -> NDArray[np.bool_]:
        hidden = np.isnan(self.shot.render(time + self.delay)[..., 0])
        return np.roll(np.flip(hidden, self.axes), self.shift, (0, 1))
