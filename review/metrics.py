"""How far one picture is from another."""

import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.float32]

_BAND = 96
_REACH = 5
"""Of SSIM's window."""
_TOE = 0.0031308


@dataclass(frozen=True)
class Difference:
    """Sums over `pixels`, so that frames add up. A mean over no pixel is None."""

    pixels: int = 0
    not_finite: int = 0
    """Pixels left out, because either picture holds NaN or inf there."""
    absolute: float = 0.0
    squared: float = 0.0
    similarity: float = 0.0

    @classmethod
    def total(cls, differences: Iterable[Difference]) -> Difference:
        return cls(*map(sum, zip(*map(astuple, differences), strict=True)))

    @property
    def l1(self) -> float | None:
        return self.absolute / self.pixels if self.pixels else None

    @property
    def l2(self) -> float | None:
        """The mean squared difference."""
        return self.squared / self.pixels if self.pixels else None

    @property
    def psnr(self) -> float | None:
        if self.l2 is None:
            return None
        return -10 * math.log10(self.l2) if self.l2 else math.inf

    @property
    def ssim(self) -> float | None:
        return self.similarity / self.pixels if self.pixels else None


def difference(first: Picture, second: Picture, inside: NDArray[np.bool_]) -> Difference:
    """Between two (h, w, 3) linear pictures, on sRGB's curve, which is carried on past 0 and 1."""
    # In bands, which stay in the processor's cache, and are skipped where nothing counts.
    bands = []
    for top in range(0, len(inside), _BAND):
        if inside[top : top + _BAND].any():
            rows = slice(max(top - _REACH, 0), top + _BAND + _REACH)
            own = np.zeros_like(inside[rows])
            own[top - rows.start :][:_BAND] = inside[top : top + _BAND]
            bands.append(_band(first[rows], second[rows], own))
    return Difference.total(bands)


def _band(first: Picture, second: Picture, inside: NDArray[np.bool_]) -> Difference:
    sound = np.isfinite(first) & np.isfinite(second)
    finite = sound[..., 0] & sound[..., 1] & sound[..., 2]
    counted = inside & finite
    sums = np.zeros(3)
    for channel in range(3):
        a, b = (_display(np.where(finite, p[..., channel], 0)) for p in (first, second))
        error = a - b
        measures = np.abs(error), np.square(error), _similarity(a, b)
        sums += [each[counted].sum(dtype=np.float64) for each in measures]
    return Difference(int(counted.sum()), int((inside & ~finite).sum()), *(sums / 3).tolist())


def _display(linear: Picture) -> Picture:
    size = np.abs(linear, dtype=np.float32)
    # Several times faster than a power.
    raised = np.exp(np.log(np.maximum(size, _TOE)) / 2.4)
    return np.asarray(np.copysign(np.minimum(12.92 * size, 1.055 * raised - 0.055), linear))


def _similarity(a: Picture, b: Picture) -> Picture:
    """Wang et al.'s SSIM at each pixel, in their Gaussian window.

    It is written on the difference, which float32 holds exactly enough where the two are alike.
    """
    import cv2

    def mean(values: Picture) -> Picture:
        return np.asarray(cv2.GaussianBlur(values, (2 * _REACH + 1,) * 2, 1.5), np.float32)

    mean_a, mean_b = mean(a), mean(b)
    shift, squares = np.square(mean_a - mean_b), mean_a**2 + mean_b**2
    unshared = np.maximum(mean(np.square(a - b)) - shift, 0)
    variances = np.maximum(mean(a * a + b * b) - squares, unshared / 2)
    return np.asarray((1 - shift / (squares + 0.01**2)) * (1 - unshared / (variances + 0.03**2)))
