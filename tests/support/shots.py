"""Small generated shots whose clean background is known."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from cleanplate.api import remove_graph

from support.files import pixels_of, save

FIRST = 1001
SIZE = (112, 176)
PAINT = (0.9, 0.02, 0.7)


def texture(seed=0, size=(512, 1024), finest=1.5):
    """Linear colour with detail at every scale."""
    random = np.random.default_rng(seed)
    total = np.zeros((*size, 3), np.float32)
    for sigma in (finest, 2 * finest, 4 * finest, 8 * finest):
        white = random.standard_normal((*size, 1)) + 0.4 * random.standard_normal((*size, 3))
        layer = cv2.GaussianBlur(white.astype(np.float32), (0, 0), sigma)
        total += layer / layer.std()
    return 0.18 * np.exp(0.3 * total)


def view(scene, x, y=0.0, size=SIZE, turn=0.0, zoom=1.0):
    """The part of the scene whose corner is (x, y) from a fixed start."""
    matrix = camera(x, y, size, turn, zoom)
    flags = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(scene, matrix, size[::-1], flags=flags, borderMode=cv2.BORDER_REFLECT)


def camera(x, y=0.0, size=SIZE, turn=0.0, zoom=1.0):
    """From a picture's pixels to the scene's."""
    matrix = cv2.getRotationMatrix2D((size[1] / 2, size[0] / 2), turn, zoom)
    matrix[:, 2] += 150 + x, 100 + y
    return matrix


def pan(count=12, speed=(5.3, 0.7), seed=0, size=SIZE):
    scene = texture(seed)
    return [view(scene, speed[0] * t, speed[1] * t, size) for t in range(count)]


def disc(x=88, y=56, radius=14, size=SIZE):
    rows, columns = np.indices(size)
    return (np.hypot(columns - x, rows - y) <= radius).astype(np.float32)


def display(linear):
    return np.clip(linear, 0, None) ** (1 / 2.2)


def decibels(picture, truth, where):
    error = display(picture[where > 0]) - display(truth[where > 0])
    return -10 * np.log10(np.square(error).mean() + 1e-12)


def save_frames(folder, name, frames, dtype=np.float32, **options):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames, FIRST):
        names = ["A"] if frame.ndim == 2 else None
        save(folder / f"{name}.{number}.exr", frame.astype(dtype), **{"names": names, **options})
    return folder / f"{name}.####.exr"


def load_frames(pattern):
    files = sorted(pattern.parent.glob(pattern.name.replace("####", "*")))
    return [pixels_of(file).astype(np.float32) for file in files]


@dataclass
class Shot:
    """The plate is the truth, painted over wherever the matte is."""

    folder: Path
    truth: list
    mattes: list
    paint: object = PAINT

    def __post_init__(self):
        if isinstance(self.mattes, np.ndarray):
            self.mattes = [self.mattes] * len(self.truth)
        self.frames = [
            np.where(matte[..., None] > 0, np.float32(self.paint), truth)
            for truth, matte in zip(self.truth, self.mattes, strict=True)
        ]
        self.plate = save_frames(self.folder, "plate", self.frames)
        self.mask = save_frames(self.folder, "mask", self.mattes)
        self.output = self.folder / "out" / "clean.####.exr"

    def graph(self, **options):
        return remove_graph(self.plate, self.mask, self.output, **options)

    def clean(self, **options):
        self.graph(**options).render()
        return load_frames(self.output)

    def scores(self, **options):
        """Each frame's PSNR in its hole."""
        results = zip(self.clean(**options), self.truth, self.mattes, strict=True)
        return np.array([decibels(*result) for result in results if result[2].any()])

    def pull(self, node, index, **options):
        return self.graph(**options).pull(node, FIRST + index)
