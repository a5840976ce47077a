"""Outlines for cut-outs and holes: blobs, and figures with swinging limbs."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from cleanplate.training.footage.paths import Matrix, Path, Wander, log_uniform, similarity


@dataclass(frozen=True)
class Piece:
    """A rigid outline of (x, y) points. The frame's centre is at (0, 0)."""

    outline: NDArray[np.float64]
    path: Path

    def draw(self, canvas: NDArray[np.uint8], placement: Matrix) -> None:
        points = cv2.perspectiveTransform(self.outline[None], placement)
        cv2.fillPoly(canvas, [np.rint(16 * points).astype(np.int32)], (255,), cv2.LINE_AA, shift=4)


def blob(rng: np.random.Generator, half_width: float, half_height: float) -> NDArray[np.float64]:
    angle = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    radius = np.ones_like(angle)
    for lobes in range(2, 8):
        radius += rng.normal(0, 0.3 / lobes) * np.cos(lobes * angle + rng.uniform(0, 7))
    unit = radius.clip(0.2)[:, None] * np.stack([np.cos(angle), np.sin(angle)], 1)
    return np.asarray(unit * (half_width, half_height))


def figure(rng: np.random.Generator, radius: float, path: Path) -> list[Piece]:
    """A body that follows `path`, with up to five limbs. One in three is rigid, like a car."""
    stretch = log_uniform(rng, 0.6, 1.6)
    body = blob(rng, radius * stretch, radius / stretch)
    limbs = 0 if rng.random() < 1 / 3 else rng.integers(2, 6)
    return [*(_limb(rng, radius, body, path) for _ in range(limbs)), Piece(body, path)]


def _limb(rng: np.random.Generator, radius: float, body: NDArray[np.float64], path: Path) -> Piece:
    x, y = 0.7 * body[rng.integers(len(body))]
    length, swing = radius * rng.uniform(0.4, 0.9), rng.uniform(0.1, 0.7)
    rate, phase = rng.uniform(0.1, 0.5), rng.uniform(0, 7)
    outline = blob(rng, length, radius * rng.uniform(0.1, 0.3)) + np.array([0.8 * length, 0])

    def swinging(time: float) -> Matrix:
        return path(time) @ similarity(x, y, np.arctan2(y, x) + swing * np.sin(rate * time + phase))

    return Piece(outline, swinging)


def roaming(rng: np.random.Generator, height: int, width: int, speed: float) -> Path:
    """Starts towards the middle of the frame, and turns and grows a little as it goes."""
    left, top = rng.normal(0, 0.11, 2) * (width, height)
    x, y = Wander(rng, speed, rng.normal(0, 0.6 * speed)), Wander(rng, 0.5 * speed)
    turn, growth = Wander(rng, 0.004), Wander(rng, 0.005)
    return lambda time: similarity(left + x(time), top + y(time), turn(time), np.exp(growth(time)))


def centred(height: int, width: int) -> Matrix:
    """From coordinates about the frame's centre to pixel indices."""
    return similarity((width - 1) / 2, (height - 1) / 2)
