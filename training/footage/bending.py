"""Textures that change their shape, so that no mesh follows them exactly."""

from collections.abc import Callable

import cv2
import numpy as np

from cleanplate.training.footage.paths import Camera, Wander, log_uniform
from cleanplate.training.library import Picture

Bend = Callable[[float], Picture]
"""A texture at any moment."""


def depth(rng: np.random.Generator, texture: Picture, camera: Camera) -> Bend:
    """Parallax, from a relief whose steps follow the picture's own edges."""
    tone = cv2.GaussianBlur(texture[..., rng.integers(3)], (0, 0), rng.uniform(2, 6))
    steps = np.tanh(3 * (tone - tone.mean()) / (tone.std() + 1e-3))
    relief = rng.random() * steps + _hills(rng, texture, rng.uniform(60, 200))[..., 0]
    relief *= log_uniform(rng, 0.01, 0.12)

    def shift(time: float) -> Picture:
        x, y = 120 * np.tanh(np.array([camera.x(time), camera.y(time)]) / 120)
        return np.asarray(cv2.merge([relief * float(x), relief * float(y)]))

    return _displaced(texture, shift)


def ripple(rng: np.random.Generator, texture: Picture, speed: float) -> Bend:
    """Each part goes its own way, at about `speed` pixels a frame."""
    first, second = (_hills(rng, texture, log_uniform(rng, 10, 50)) for _ in range(2))
    one, other = Wander(rng, speed / 2, speed / 2), Wander(rng, speed / 2)
    return _displaced(texture, lambda time: first * one(time) + second * other(time))


def _hills(rng: np.random.Generator, texture: Picture, width: float) -> Picture:
    height, length = texture.shape[:2]
    knots = rng.standard_normal((int(height / width) + 2, int(length / width) + 2, 2), np.float32)
    return np.asarray(cv2.resize(knots, (length, height), interpolation=cv2.INTER_CUBIC))


def _displaced(texture: Picture, shift: Callable[[float], Picture]) -> Bend:
    def at(time: float) -> Picture:
        flags = cv2.INTER_CUBIC | cv2.WARP_RELATIVE_MAP
        return np.asarray(cv2.remap(texture, shift(time), None, flags, None, cv2.BORDER_REFLECT))

    return at
