"""Smooth random motion, as matrices that take a layer's coordinates to the frame's."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
Path = Callable[[float], Matrix]


def similarity(x: float = 0, y: float = 0, angle: float = 0, zoom: float = 1) -> Matrix:
    cosine, sine = zoom * np.cos(angle), zoom * np.sin(angle)
    return np.array([[cosine, -sine, x], [sine, cosine, y], [0, 0, 1]])


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


class Wander:
    """A number that starts at 0 and changes by about `speed` a frame: drift, sway and shake."""

    def __init__(self, rng: np.random.Generator, speed: float, drift: float = 0) -> None:
        self.drift = drift
        self.rates = np.array([rng.uniform(0.03, 0.15), rng.uniform(0.2, 0.6), rng.uniform(1, 3)])
        self.sizes = speed * rng.normal(size=3) * (1, 0.5, 0.3) / self.rates
        self.phases = rng.uniform(0, 2 * np.pi, 3)

    def __call__(self, time: float) -> float:
        waves = np.sin(self.rates * time + self.phases) - np.sin(self.phases)
        return float(self.drift * time + self.sizes @ waves)


class Camera:
    """Pans, rolls, zooms and tracks. One camera in ten is locked off."""

    def __init__(self, rng: np.random.Generator, height: int) -> None:
        speed = 0.0 if rng.random() < 0.1 else log_uniform(rng, 1.2, 16)
        heading = rng.normal(0, 0.35) + np.pi * rng.integers(2)
        self.x = Wander(rng, 0.25 * speed, speed * np.cos(heading))
        self.y = Wander(rng, 0.15 * speed, speed * np.sin(heading))
        liveliness = min(speed, 3) * rng.random()
        self.roll = Wander(rng, 0.001 * liveliness)
        self.zoom = Wander(rng, 0.001 * liveliness, rng.normal(0, 0.003) * liveliness)
        self.ground = rng.choice([0, rng.uniform(0, 0.6)]) / height

    def __call__(self, time: float, nearness: float = 1) -> Matrix:
        """Nearer layers move faster, and so does the ground towards the bottom of the frame."""
        x, y = self.x(time) * nearness, self.y(time) * nearness
        track = similarity(x, y)
        track[0, 1] = np.tanh(self.ground * x)
        return similarity(angle=self.roll(time), zoom=np.exp(self.zoom(time) * nearness)) @ track
