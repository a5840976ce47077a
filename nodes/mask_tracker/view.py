"""How trackers see a frame: any window of it, at any size, as a display would show it."""

from dataclasses import dataclass

import cv2
import numpy as np

from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region
from cleanplate.kernels.curve import encode
from cleanplate.kernels.kernel import Floats

_SHOULDER = 0.8
"""Above this level, highlights are compressed so that they approach 1."""


@dataclass(frozen=True, eq=False)
class View:
    plate: Image
    exposure: float

    @property
    def bounds(self) -> Region:
        return self.plate.data_window

    def picture(self, window: Region, shape: tuple[int, ...] | None = None) -> Floats:
        """(h, w, 3), from 0 to 1."""
        linear = self.plate.linear(window)
        cv2.patchNaNs(linear, 0)
        np.clip(linear, 0, 1000 * self.exposure, out=linear)
        levels = encode(resized(linear, shape or window.shape), self.exposure)
        excess = np.maximum(levels - _SHOULDER, 0)
        compressed: Floats = levels - excess * excess / (excess + (1 - _SHOULDER))
        return compressed


def resized(values: np.ndarray, shape: tuple[int, ...]) -> Floats:
    if values.shape[:2] == shape[:2]:
        return values
    shrinks = values.shape[0] * values.shape[1] > shape[0] * shape[1]
    how = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return cv2.resize(values, (shape[1], shape[0]), interpolation=how).astype(
        np.float32, copy=False
    )


def fitted(window: Region, pixels: int) -> tuple[int, int]:
    """The window's shape, reduced until it has at most so many pixels."""
    scale = min(1, (pixels / (window.width * window.height)) ** 0.5)
    return max(round(window.height * scale), 1), max(round(window.width * scale), 1)


def window_at(centre: np.ndarray, size: np.ndarray, bounds: Region) -> Region:
    """Slides, and if need be shrinks, to lie within the bounds. Both arrays are x and y."""
    room = np.array([bounds.width, bounds.height])
    width, height = size = np.clip(np.round(size), 1, room).astype(int)
    corner = np.clip(np.round(centre - size / 2 - (bounds.left, bounds.top)), 0, room - size)
    left, top = int(corner[0]) + bounds.left, int(corner[1]) + bounds.top
    return Region(left, top, left + int(width), top + int(height))


def centre_of(region: Region) -> np.ndarray:
    return np.array([region.left + region.right, region.top + region.bottom]) / 2


def size_of(region: Region) -> np.ndarray:
    return np.array([region.width, region.height], float)


def moved_to(
    values: Floats, source: Region, target: Region, shape: tuple[int, ...], outside: float
) -> Floats:
    """Values that span `source`, sampled on a grid of this shape that spans `target`."""
    per_pixel = values.shape[1::-1] / size_of(source)
    step = size_of(target) / shape[1::-1] * per_pixel
    start = np.subtract((target.left, target.top), (source.left, source.top)) * per_pixel + step / 2
    matrix = np.column_stack([np.diag(step), start - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    out = cv2.warpAffine(values, matrix, shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    across, down = (start[axis] + step[axis] * np.arange(shape[1 - axis]) for axis in (0, 1))
    out[:, (across < 0) | (across > values.shape[1])] = outside
    out[(down < 0) | (down > values.shape[0])] = outside
    return out.astype(np.float32, copy=False)
