"""How far one picture is from another."""

import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.float32]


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
    finite = np.isfinite(first).all(axis=2) & np.isfinite(second).all(axis=2)
    counted = inside & finite
    sums = np.zeros(3)
    for channel in range(3):
        a, b = (_display(np.where(finite, p[..., channel], 0)) for p in (first, second))
        error = (a - b)[counted]
        sums += np.abs(error).sum(), np.square(error).sum(), _similarity(a, b)[counted].sum()
    return Difference(int(counted.sum()), int((inside & ~finite).sum()), *(sums / 3).tolist())


def _display(linear: Picture) -> NDArray[np.float64]:
    size = np.abs(linear, dtype=np.float64)
    encoded = np.where(size <= 0.0031308, 12.92 * size, 1.055 * size ** (1 / 2.4) - 0.055)
    return np.asarray(np.copysign(encoded, linear))


def _similarity(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    """Wang et al.'s SSIM at each pixel, in their Gaussian window."""
    import cv2

    def mean(values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(cv2.GaussianBlur(values, (11, 11), 1.5), np.float64)

    mean_a, mean_b = mean(a), mean(b)
    product, squares = mean_a * mean_b, mean_a**2 + mean_b**2
    brightness = (2 * product + 0.01**2) / (squares + 0.01**2)
    structure = (2 * (mean(a * b) - product) + 0.03**2) / (mean(a * a + b * b) - squares + 0.03**2)
    return np.asarray(brightness * structure)
