"""Training pictures, held in memory as the networks see them."""

import zlib
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

Picture = NDArray[np.float32]
Half = NDArray[np.float16]


class Library:
    """Shots of (height, width, 3) pictures through the curve. A still is a shot of one frame.

    NaN marks what may not be learnt from.
    """

    def __init__(self, shots: Sequence[Sequence[Half]]) -> None:
        self.shots = shots
        self.pictures = [picture for shot in shots for picture in shot]

    @cached_property
    def fingerprint(self) -> str:
        checksum = 0
        for picture in self.pictures:
            checksum = zlib.crc32(picture.tobytes(), checksum)
        return f"{checksum:08x}"

    def texture(self, rng: np.random.Generator, height: int, width: int) -> Picture:
        """A crop at a random size, with nothing hidden, and with its colours varied."""
        zoom = rng.uniform(1, max(1, 900 / max(height, width)))
        crop = np.nan_to_num(self._crop(rng, height, width, zoom), copy=False, nan=0.4)
        mixing = np.eye(3)[rng.permutation(3)] if rng.random() < 0.3 else np.eye(3)
        gain = rng.uniform(0.75, 1.25) / max(float(crop.max()) / 1.2, 1)
        return np.asarray(cv2.transform(crop[:, :: rng.choice([-1, 1])], gain * mixing))

    def _crop(self, rng: np.random.Generator, height: int, width: int, zoom: float) -> Picture:
        """The busier of two random crops of `zoom` times this size, reduced to it."""
        tall, wide = round(height * zoom), round(width * zoom)
        crop = max((self._cut(rng, tall, wide) for _ in range(2)), key=_busyness)
        return np.asarray(cv2.resize(widened(crop), (width, height), interpolation=cv2.INTER_AREA))

    def _cut(self, rng: np.random.Generator, height: int, width: int) -> Half:
        picture = self.pictures[rng.integers(len(self.pictures))]
        short = max(height - picture.shape[0], 0), max(width - picture.shape[1], 0)
        if any(short):
            picture = np.pad(picture, ((0, short[0]), (0, short[1]), (0, 0)), "symmetric")
        top = rng.integers(picture.shape[0] - height + 1)
        left = rng.integers(picture.shape[1] - width + 1)
        return picture[top : top + height, left : left + width]


def widened(picture: Half) -> Picture:
    """numpy converts halves ten times more slowly."""
    return torch.from_numpy(picture).float().numpy()


def narrowed(picture: Picture) -> Half:
    return torch.from_numpy(picture).half().numpy()


def _busyness(crop: Half) -> float:
    steps = np.abs(np.diff(crop[::16, ::3, 1].astype(np.float32)))
    return float(np.nan_to_num(steps.mean()))


def grain(rng: np.random.Generator, height: int, width: int, strength: float) -> Picture:
    """Of a random size, and partly shared by the channels."""
    noise = rng.standard_normal((height, width, 4), np.float32)
    shared = float(rng.random())
    mixed = noise[..., :3] * (1 - shared) ** 0.5 + noise[..., 3:] * shared**0.5
    soft = cv2.GaussianBlur(mixed, (5, 5), rng.uniform(0.2, 0.9))
    return np.asarray(soft * (strength / soft.std()), np.float32)
