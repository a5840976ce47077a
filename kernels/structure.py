"""Interpolates across a hole along the lines that the picture around it follows."""

import numpy as np
from numpy import float32, int32, sqrt, uint64

from cleanplate.kernels.kernel import Floats, Grid, Scalar, helper, kernel_in_order
from cleanplate.kernels.planes import blur, weighted

_DIRECTIONS = 24


@helper
def _edge(
    known: Grid, y: int, x: int, down: Scalar, across: Scalar
) -> tuple[Scalar, Scalar, Scalar]:
    """The first known pixel along a ray, and its distance: 0 if the ray leaves the picture."""
    steps, row, column, found = 0.0, int32(y), int32(x), -1.0
    while found < 0.0:
        steps += 1.0
        to_y, to_x = float32(y) + 0.5 + steps * down, float32(x) + 0.5 + steps * across
        if (min(to_y, to_x) < 0.0) | (to_y >= known.shape[0]) | (to_x >= known.shape[1]):
            found = 0.0
        else:
            row, column = int32(to_y), int32(to_x)
            found = steps if known[row, column] else found
    return uint64(row), uint64(column), found


@helper
def _crossing(tensor: Grid, y: Scalar, x: Scalar, down: Scalar, across: Scalar) -> Scalar:
    """The picture's squared slope along a direction."""
    mixed = 2.0 * down * across * tensor[2, y, x]
    return down * down * tensor[0, y, x] + across * across * tensor[1, y, x] + mixed


@kernel_in_order
def _add_line(
    line: int, y: int, x: int, picture: Grid, known: Grid, tensor: Grid, lines: Grid, sums: Grid
) -> None:
    if not known[y, x]:
        down, across = lines[line, 0], lines[line, 1]
        y0, x0, near = _edge(known, y, x, down, across)
        y1, x1, far = _edge(known, y, x, -down, -across)
        if (near > 0.0) & (far > 0.0):
            # A line is believed if its ends agree, and run along edges and not over them.
            miss = 2e-4 + 8.0 * (
                _crossing(tensor, y0, x0, down, across) + _crossing(tensor, y1, x1, down, across)
            )
            edges = _crossing(tensor, y0, x0, across, -down) * _crossing(
                tensor, y1, x1, across, -down
            )
            for channel in range(3):
                step = picture[channel, y0, x0] - picture[channel, y1, x1]
                miss += step * step * 0.3
            weight = (1.0 + 2000.0 * sqrt(abs(edges))) / (miss * sqrt(near * far))
            weight *= weight * 1e-4
            for plane in range(picture.shape[0]):
                mixed = picture[plane, y0, x0] * far + picture[plane, y1, x1] * near
                sums[plane, y, x] += weight * mixed / (near + far)
            sums[picture.shape[0], y, x] += weight


def continue_lines(planes: Floats, known: Grid, fallback: Floats) -> Floats:
    """The planes, of which the first three are colour, with their unknown pixels interpolated."""
    weight = known.astype(float32)
    sums = blur(weighted(planes, weight), 0.7)
    soft = sums[:-1] / np.maximum(sums[-1], 1e-6)
    down, across = np.gradient(soft[:3], axis=(1, 2))
    products = np.stack([(down * down).mean(0), (across * across).mean(0), (down * across).mean(0)])
    tensor = blur(weighted(products, weight), 1.5)
    tensor = tensor[:3] / np.maximum(tensor[3], 1e-6)
    angles = np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS
    lines = np.stack([np.sin(angles), np.cos(angles)], axis=1).astype(float32)
    sums = weighted(fallback, np.full(known.shape, 1e-5, float32))
    _add_line((_DIRECTIONS, *known.shape), soft, known, tensor, lines, sums)
    return np.where(known, planes, sums[:-1] / sums[-1])
