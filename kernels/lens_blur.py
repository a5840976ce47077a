"""Measures and applies the motion blur and defocus that one picture has more of than another."""

import numpy as np
from numpy import float32, uint64

from cleanplate.kernels.arrays import download, replayed
from cleanplate.kernels.kernel import Floats, Grid, kernel

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
"""Steps in y and x. Any blur is near enough a sum of blurs along these."""

_EXCESS = 1.2
"""How much more gradient energy one picture needs before it counts as sharper."""
_MOST_STEPS = 24


@kernel
def _blur_along(
    y: int, x: int, pixels: Grid, wanted: Grid, down: int, across: int, taps: Grid, out: Grid
) -> None:
    reach = taps.shape[0] // 2
    for channel in range(pixels.shape[2]):
        total = pixels[y, x, channel]
        if wanted[y, x]:
            total, weight = 0.0, 0.0
            for tap in range(taps.shape[0]):
                row = uint64(min(max(y + (tap - reach) * down, 0), pixels.shape[0] - 1))
                column = uint64(min(max(x + (tap - reach) * across, 0), pixels.shape[1] - 1))
                if wanted[row, column]:
                    total += taps[tap] * pixels[row, column, channel]
                    weight += taps[tap]
            total /= weight
        out[y, x, channel] = total


def blur_along(pixels: Floats, wanted: Grid, direction: tuple[int, int], variance: float) -> Floats:
    """Blurs the wanted pixels of an (h, w, n) picture among themselves. Variance is in steps."""
    reach = int(2.5 * variance**0.5 + 1)
    taps = np.exp(-0.5 * np.arange(-reach, reach + 1) ** 2 / variance)
    if variance <= 0.5:
        taps = np.array([variance / 2, 1 - variance, variance / 2])
    out = np.empty_like(pixels)
    _blur_along(wanted.shape, pixels, wanted, *direction, taps.astype(float32), out)
    return out


@replayed
def _sharpness(grey: Floats, where: Grid) -> Floats:
    """Gradient energy along each direction, between pixels that are both in `where`."""
    energies = []
    for down, across in DIRECTIONS:
        height, width = grey.shape[0] - down, grey.shape[1] - abs(across)
        first = np.s_[:height], np.s_[max(-across, 0) : width + max(-across, 0)]
        second = np.s_[down:], np.s_[max(across, 0) : width + max(across, 0)]
        steps = np.square(grey[second] - grey[first])
        # The floor stands for grain, which no blur takes from the target.
        energies.append(((steps + 2e-5) * (where[first] & where[second])).sum(keepdims=True))
    return np.concatenate(energies).ravel() + 1e-3


def missing_blur(target: Floats, sharp: Floats, defined: Grid, compared: Grid) -> list[float]:
    """The variance along each direction that makes `sharp` as soft as `target`, where compared."""
    goal, variances = _sharpness(target, compared), [0.0] * len(DIRECTIONS)
    picture = sharp[..., None]
    for _ in range(_MOST_STEPS):
        excess = download(_sharpness(picture[..., 0], compared) / goal)
        worst = int(excess.argmax())
        if excess[worst] < _EXCESS:
            break
        step = min(0.25 * float(excess[worst] - 1), 0.5) + 0.25 * variances[worst]
        picture = blur_along(picture, defined, DIRECTIONS[worst], step)
        variances[worst] += step
    return variances
