"""The demo's scenery: a row of houses on a quay, painted in linear light."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.float32]

WIDTH, HEIGHT, QUAY = 1600, 900, 660
WALLS = np.array(
    [
        (0.72, 0.42, 0.07),
        (0.09, 0.21, 0.36),
        (0.74, 0.66, 0.52),
        (0.50, 0.09, 0.05),
        (0.20, 0.36, 0.28),
        (0.76, 0.30, 0.12),
        (0.38, 0.48, 0.58),
    ]
)
TRIM = (0.82, 0.79, 0.72)


@cache
def harbour() -> Pixels:
    random = np.random.default_rng(7)
    picture = _sky(random)
    left, number = 0, 0
    while left < WIDTH:
        bays, floors = random.integers(3, 5), random.integers(4, 7)
        left = _house(picture, left, int(bays), int(floors), WALLS[number % len(WALLS)], random)
        number += 1
    picture[QUAY - 4 : QUAY + 22] = (0.17, 0.15, 0.13)
    picture[QUAY - 4 : QUAY + 22, ::34] *= 0.4
    picture[QUAY - 4 : QUAY + 22 : 9] *= 0.5
    _water(picture, QUAY + 22, random)
    return picture


def _noise(random: np.random.Generator, across: int, down: int, octaves: int) -> Pixels:
    import cv2

    total = np.zeros((HEIGHT, WIDTH), np.float32)
    for octave in range(octaves):
        cells = random.standard_normal((down << octave, across << octave), np.float32)
        total += cv2.resize(cells, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC) * 0.55**octave
    return total


def _sky(random: np.random.Generator) -> Pixels:
    height = np.linspace(0, 1.8, HEIGHT).clip(0, 1)[:, None, None]
    clear = (1 - height) * (0.10, 0.26, 0.62) + height * (0.72, 0.66, 0.62)
    cloud = (_noise(random, 5, 9, 6) * 0.45).clip(0, 1)[..., None]
    return np.asarray(clear + cloud * ((0.95, 0.88, 0.82) - clear), np.float32)


def _house(
    picture: Pixels,
    left: int,
    bays: int,
    floors: int,
    wall: NDArray[np.float64],
    random: np.random.Generator,
) -> int:
    """Paints one house, and returns where the next one starts."""
    right, eaves = left + 46 * bays + 18, QUAY - 66 * floors - 14
    plaster = picture[eaves:QUAY, left:right]
    plaster[:] = wall * (1 + 0.07 * random.standard_normal((*plaster.shape[:2], 1)))
    plaster *= np.linspace(1.1, 0.7, len(plaster))[:, None, None]
    plaster[:, :3] *= 0.4
    plaster[:7], plaster[7:14] = TRIM, plaster[7:14] * 0.5
    tiles = np.array((0.30, 0.08, 0.04) if random.random() < 0.65 else (0.06, 0.065, 0.08))
    for rise in range(int(random.integers(44, 72))):
        row = picture[eaves - 1 - rise, left + rise * 2 // 3 : right - rise * 2 // 3]
        row[:] = tiles * (0.55 + rise % 8 / 10) * random.uniform(0.8, 1.2, (len(row), 1))
    for top in range(eaves + 26, QUAY - 50, 66):
        for edge in range(left + 18, min(right, WIDTH) - 30, 46):
            lit = random.random() < 0.2
            glass = (1.1, 0.62, 0.2) if lit else np.array((0.03, 0.05, 0.08)) * random.uniform(1, 3)
            picture[top + 42 : top + 46, edge - 1 : edge + 30] *= 0.5
            window = picture[top : top + 42, edge : edge + 28]
            window[:] = TRIM
            window[3:-3, 3:-3] = np.linspace(1.2, 0.6, 36)[:, None, None] * glass
            window[:, 13:15] = window[14:16] = TRIM
    return right


def _water(picture: Pixels, top: int, random: np.random.Generator) -> None:
    rows, columns = np.mgrid[top:HEIGHT, :WIDTH]
    ripple = _noise(random, 30, 170, 2)[top:]
    mirrored = (top - (rows - top) * 1.6 + 6 * ripple).clip(0, top - 1).astype(int)
    swayed = (columns + ripple * (3 + (rows - top) / 22)).clip(0, WIDTH - 1).astype(int)
    sheen = 1 + 0.35 * ripple[..., None].clip(-2, 2)
    picture[top:] = 0.42 * picture[mirrored, swayed] + sheen * (0.012, 0.04, 0.055)
