"""The guided filter (He, Sun and Tang), which moves a mask's edges to those of a picture."""

from itertools import combinations_with_replacement
from typing import Any

import cv2
import numpy as np

from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.mask_tracker.view import resized


class GuidedFilter:
    """Fits values, around each pixel, as a linear function of the guide's colour."""

    def __init__(self, guide: Floats, radius: int, noise: float) -> None:
        """`noise` is the variance of colour below which a difference is no edge."""
        self._size = (2 * radius + 1,) * 2
        self._planes = cv2.split(guide)
        self._means = [self._mean(plane) for plane in self._planes]
        rr, rg, rb, gg, gb, bb = (
            self._mean(self._planes[i] * self._planes[j])
            - self._means[i] * self._means[j]
            + noise * (i == j)
            for i, j in combinations_with_replacement(range(3), 2)
        )
        red = gg * bb - gb * gb, gb * rb - rg * bb, rg * gb - gg * rb
        green = red[1], rr * bb - rb * rb, rg * rb - rr * gb
        self._cofactors = red, green, (red[2], green[2], rr * gg - rg * rg)
        self._determinant = rr * red[0] + rg * red[1] + rb * red[2]

    def __call__(self, values: Floats) -> Floats:
        *gains, out = self._fit(values)
        for gain, plane in zip(gains, self._planes, strict=True):
            out += gain * plane
        return out

    def onto(self, picture: Floats, values: Floats) -> Floats:
        """The result for a sharper copy of the guide."""
        *gains, offset = self._fit(values)
        out = resized(offset, picture.shape)
        for channel, gain in enumerate(gains):
            out += resized(gain, picture.shape) * picture[..., channel]
        return out

    def _fit(self, values: Floats) -> list[Floats]:
        offset = self._mean(values)
        r, g, b = (
            (self._mean(plane * values) - mean * offset) / self._determinant
            for plane, mean in zip(self._planes, self._means, strict=True)
        )
        gains: list[Any] = [row[0] * r + row[1] * g + row[2] * b for row in self._cofactors]
        for gain, mean in zip(gains, self._means, strict=True):
            offset -= gain * mean
        return [self._mean(plane) for plane in [*gains, offset]]

    def _mean(self, plane: np.ndarray) -> Floats:
        return np.asarray(cv2.blur(plane, self._size), np.float32)
