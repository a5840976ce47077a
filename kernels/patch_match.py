"""Finds, for each unknown pixel, a known place that continues its surroundings (PatchMatch)."""

import numpy as np
from numpy import float32, int32, int64
from numpy.typing import NDArray

from cleanplate.kernels.kernel import Floats, Grid, Scalar, helper, kernel
from cleanplate.kernels.noise import scrambled

RADIUS = 3
"""Patches reach this far from their centre."""

Offsets = NDArray[np.int32]


@helper
def _cost(
    picture: Grid, usable: Grid, y: Scalar, x: Scalar, dy: Scalar, dx: Scalar, limit: Scalar
) -> Scalar:
    to_y, to_x = y + dy, x + dx
    if (to_y < 0) | (to_x < 0) | (to_y >= usable.shape[0]) | (to_x >= usable.shape[1]):
        return limit
    if not usable[to_y, to_x]:
        return limit
    depth = int32(picture.shape[1]) // int32(usable.shape[1])
    first = max(x - RADIUS, 0) * depth
    last = min(x + RADIUS + 1, int32(usable.shape[1])) * depth
    # What lies near is more likely to be the same stuff.
    total = 2e-6 * float32(dy * dy * 4 + dx * dx)
    for row in range(max(y - RADIUS, 0), min(y + RADIUS + 1, int32(usable.shape[0]))):
        if total < limit:
            for n in range(first, last):
                miss = picture[row, n] - picture[row + dy, n + dx * depth]
                total += miss * miss
    return total


@helper
def _price(offsets: Grid, y: int, x: int, dy: Scalar, dx: Scalar) -> Scalar:
    price = 1.0
    for row in range(max(y - 2, 0), min(y + 3, int32(offsets.shape[0])), 2):
        for column in range(max(x - 2, 0), min(x + 3, int32(offsets.shape[1])), 2):
            same = (offsets[row, column, 0] == dy) & (offsets[row, column, 1] == dx)
            price += 0.0 if same else 0.2
    return price


@kernel
def _improve(
    y: int, x: int, picture: Grid, usable: Grid, wanted: Grid, offsets: Grid, seed: int, out: Grid
) -> None:
    dy, dx = offsets[y, x, 0], offsets[y, x, 1]
    if wanted[y, x]:
        best = _price(offsets, y, x, dy, dx) * _cost(picture, usable, y, x, dy, dx, float32(1e9))
        for n in range(14):
            if n < 8:
                step = (1 + 3 * (n >> 2)) * (2 * (n & 1) - 1)
                row = min(max(y + (step if n & 2 else 0), 0), wanted.shape[0] - 1)
                column = min(max(x + (0 if n & 2 else step), 0), wanted.shape[1] - 1)
                try_y, try_x = offsets[row, column, 0], offsets[row, column, 1]
            else:
                chance, reach = scrambled(y, x, seed * 16 + n), int64(128 >> (n - 8 + (n - 8) // 2))
                try_y = int32(dy + (chance & 4095) % (2 * reach + 1) - reach)
                try_x = int32(dx + ((chance >> 12) & 4095) % (2 * reach + 1) - reach)
            if (try_y != dy) | (try_x != dx):
                # Siding with the neighbours copies whole pieces, which keeps texture intact.
                price = _price(offsets, y, x, try_y, try_x)
                cost = price * _cost(picture, usable, y, x, try_y, try_x, 1.01 * best / price)
                if cost < best:
                    best, dy, dx = cost, try_y, try_x
    out[y, x, 0], out[y, x, 1] = dy, dx


def improve(picture: Floats, usable: Grid, wanted: Grid, offsets: Offsets, seed: int) -> Offsets:
    """One round of trying the neighbours' offsets and some random ones.

    `picture` is (h, w, n). `usable` marks centres of whole known patches, and `offsets` holds a y
    and an x for each wanted pixel.
    """
    out = np.empty_like(offsets)
    _improve(wanted.shape, picture.reshape(len(picture), -1), usable, wanted, offsets, seed, out)
    return out


@kernel
def _vote(
    y: int,
    x: int,
    picture: Grid,
    unknown: Grid,
    banned: Grid,
    offsets: Grid,
    scale: int,
    reach: float,
    out: Grid,
) -> None:
    if unknown[y, x]:
        total, cells = 0.0, int32(reach + 0.5)
        for channel in range(picture.shape[2]):
            out[y, x, channel] = 0.0
        for row in range(
            max(y // scale - cells, 0), min(y // scale + cells + 1, int32(offsets.shape[0]))
        ):
            for column in range(
                max(x // scale - cells, 0), min(x // scale + cells + 1, int32(offsets.shape[1]))
            ):
                far_y = abs((float32(y) + 0.5) / float32(scale) - 0.5 - float32(row))
                far_x = abs((float32(x) + 0.5) / float32(scale) - 0.5 - float32(column))
                weight = max(reach - far_y, 0.0) * max(reach - far_x, 0.0)
                from_y = min(max(y + offsets[row, column, 0] * scale, 0), picture.shape[0] - 1)
                from_x = min(max(x + offsets[row, column, 1] * scale, 0), picture.shape[1] - 1)
                if (weight > 0.0) & (not banned[from_y, from_x]):
                    total += weight
                    for channel in range(picture.shape[2]):
                        out[y, x, channel] += weight * picture[from_y, from_x, channel]
        for channel in range(picture.shape[2]):
            voted = out[y, x, channel] / max(total, 1e-12)
            out[y, x, channel] = voted if total > 0.0 else picture[y, x, channel]


def vote(
    picture: Floats, unknown: Grid, banned: Grid, offsets: Offsets, reach: float, scale: int = 1
) -> Floats:
    """Each unknown pixel becomes the mean of what the offsets within `reach` of it point to.

    The offsets are of a picture `scale` times smaller. Banned pixels are never copied.
    """
    out = picture.copy()
    _vote(unknown.shape, picture, unknown, banned, offsets, scale, float(reach), out)
    return out
