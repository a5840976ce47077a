"""Generated shots of things that move, whose mattes are known."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from cleanplate.api import track_graph

from support.files import save
from support.shots import FIRST, SIZE, disc, load_frames, save_frames, texture, view

RED, BLUE = (3.5, 0.4, 0.3), (0.3, 0.6, 4.0)

_texture = cache(texture)


def with_ball(frame, x, y=56, radius=16, tint=RED):
    """The frame with a textured ball on it, and the ball's matte."""
    matte = disc(x, y, radius, frame.shape[:2])
    skin = view(_texture(7, (256, 512)), 100 - x, 50 - y, frame.shape[:2]) * np.float32(tint)
    return np.where(matte[..., None] > 0, skin, frame), matte


def overlap(one, other):
    one, other = np.squeeze(one) > 0.5, np.squeeze(other) > 0.5
    return ((one & other).sum() + 1) / ((one | other).sum() + 1)


@dataclass
class Rolling:
    """A ball at these places, before a panning background."""

    folder: Path
    places: list
    backgrounds: list | None = None

    def __post_init__(self):
        scene, times = _texture(0, (256, 512)), range(len(self.places))
        self.backgrounds = self.backgrounds or [view(scene, 2.0 * t, 0.3 * t) for t in times]
        pairs = [with_ball(*pair) for pair in zip(self.backgrounds, self.places, strict=True)]
        self.frames, self.mattes = map(list, zip(*pairs, strict=True))
        self.output = self.folder / "out" / "matte.####.exr"
        self.save()

    def save(self):
        self.plate = save_frames(self.folder, "plate", self.frames)

    def key(self, index, matte=None, name=""):
        path = self.folder / f"drawn{name}_{index}_key.exr"
        save(path, self.mattes[index] if matte is None else matte, ["A"])
        return f"{name}{':' * bool(name)}{FIRST + index}={path}"

    def graph(self, keys, method="flow", **options):
        return track_graph(self.plate, keys, self.output, method=method, **options)

    def track(self, keys, **options):
        self.graph(keys, **options).render()
        return [frame[..., 0] for frame in load_frames(self.output)]

    def scores(self, keys, **options):
        return np.array(list(map(overlap, self.track(keys, **options), self.mattes, strict=True)))


def marker_shot(count, size=SIZE, grid=(3, 4), radius=3.0, speed=3.0):
    """Like crosses on a green screen, under a moving camera, and a dark bar that passes them.

    Gives each frame's picture, the markers' centres, and how far each is clear of the bar.
    """
    height, width = size
    rows, columns = (np.linspace(0.22, 0.78, n) * side for n, side in zip(grid, size, strict=True))
    keyed = (columns + 1j * rows[:, None]).ravel() - complex(width, height) / 2
    folds = np.random.default_rng(0).standard_normal((9, 16), np.float32)
    folds = cv2.resize(folds, (width, height), interpolation=cv2.INTER_CUBIC)
    screen = np.float32([0.04, 0.3, 0.06]) * np.exp(0.1 * folds)[..., None]
    cloth = _texture(3, (256, 256)) * np.float32(0.4)
    for t in range(count):
        pose = (1 + 0.1 * t / count) * np.exp(0.1j * t / count)
        shift = speed * 5 * complex(np.sin(t / 5), 0.4 * np.sin(t / 3))
        shift += complex(width, height) / 2
        centres = keyed * pose + shift
        corner = shift - pose * complex(width, height) / 2
        matrix = np.array(
            [[pose.real, -pose.imag, corner.real], [pose.imag, pose.real, corner.imag]]
        )
        picture = cv2.warpAffine(screen, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)
        for centre in centres:
            left, top = (int(at - 2 * radius) for at in (centre.real, centre.imag))
            y, x = np.indices((int(4 * radius) + 2,) * 2) + 0.5
            local = (x + left + 1j * (y + top) - centre) / pose
            arms = np.minimum(abs(local.real), abs(local.imag))
            alpha = np.clip(np.minimum(radius / 3 - arms, radius - abs(local)) + 0.5, 0, 1)
            area = picture[top : top + len(y), left : left + len(x)]
            area += (0.8 - area) * alpha[..., None]
        middle, half = width * (1.3 * t / (count - 1) - 0.15), width * 0.12
        across = np.flatnonzero(abs(np.arange(width) + 0.5 - middle) < half)
        picture[:, across] = cloth[np.arange(height) % 256][:, (across - int(middle)) % 256]
        picture += 0.004 * np.random.default_rng(t).standard_normal(picture.shape, np.float32)
        yield picture, centres, abs(centres.real - middle) - half
