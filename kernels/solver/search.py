"""Discrete searches, for motion too large for a gradient step to find."""

from collections.abc import Iterator

import numpy as np
from numpy import float32, int32, uint64

from cleanplate.kernels.arrays import download, empty
from cleanplate.kernels.kernel import Floats, Grid, Scalar, helper, kernel
from cleanplate.kernels.mesh import CELL, mesh_shape
from cleanplate.kernels.sampling import bilinear, inside

_UNKNOWN = 1e9


@kernel
def _shift_costs(i: int, j: int, target: Grid, source: Grid, reach: int, out: Grid) -> None:
    dy, dx = i - reach, j - reach
    count, total = 0.0, 0.0
    for y in range(max(0, -dy), min(int32(target.shape[1]), int32(source.shape[1]) - dy)):
        for x in range(max(0, -dx), min(int32(target.shape[2]), int32(source.shape[2]) - dx)):
            miss = abs(target[0, y, x] - source[0, y + dy, x + dx])
            if miss >= 0.0:
                count += 1.0
                total += min(miss, 0.06)
    # A few imagined misses keep a sliver of overlap from winning by chance.
    out[i, j] = (total + 0.06 * 20.0) / (count + 20.0)


def likely_shifts(target: Floats, source: Floats) -> Iterator[tuple[int, int]]:
    """Distinct whole-pixel x and y that align two small pictures, the best first."""
    reach = max(target.shape) // 4
    costs = empty((2 * reach + 1,) * 2, target)
    _shift_costs(costs.shape, target, source, reach, costs)
    costs = download(costs)
    # Among equals, as on a blank wall, the smallest shift.
    ys, xs = np.indices(costs.shape) - reach
    costs *= 1 + 0.003 * np.hypot(ys, xs)
    while np.isfinite(costs.min()):
        y, x = ys.flat[costs.argmin()], xs.flat[costs.argmin()]
        yield int(x), int(y)
        costs[np.hypot(ys - y, xs - x) < 2.5] = np.inf


@helper
def _mismatch(target: Grid, source: Grid, row: int, column: int, u: Scalar, v: Scalar) -> Scalar:
    count, total, squares = 0.0, 0.0, 0.0
    for i in range(5):
        for j in range(5):
            y, x = row * CELL + 2 * i - 4, column * CELL + 2 * j - 4
            from_y, from_x = float32(y) + v, float32(x) + u
            here = inside(float32(y), target.shape[1]) & inside(float32(x), target.shape[2])
            if here & inside(from_y, source.shape[1]) & inside(from_x, source.shape[2]):
                miss = bilinear(source, 0, from_y, from_x) - target[0, y, x]
                if miss == miss:
                    count += 1.0
                    total += miss
                    squares += miss * miss
    return (squares - 0.8 * total * total / count) / count if count >= 10.0 else float32(_UNKNOWN)


@kernel
def _adopt(row: int, column: int, target: Grid, source: Grid, mesh: Grid, out: Grid) -> None:
    u, v, best = mesh[0, row, column], mesh[1, row, column], -1.0
    for n in range(8):
        distance = (1 + 2 * (n >> 2)) * (2 * (n & 1) - 1)
        other_row = min(max(row + (distance if n & 2 else 0), 0), mesh.shape[1] - 1)
        other_column = min(max(column + (0 if n & 2 else distance), 0), mesh.shape[2] - 1)
        other_u, other_v = mesh[0, other_row, other_column], mesh[1, other_row, other_column]
        if abs(other_u - u) + abs(other_v - v) > 0.7:
            if best < 0.0:
                best = _mismatch(target, source, row, column, u, v)
            if best < _UNKNOWN:
                cost = _mismatch(target, source, row, column, other_u, other_v)
                if cost + 2e-5 < 0.85 * best:
                    u, v, best = other_u, other_v, cost
    out[0, row, column], out[1, row, column] = u, v


def adopt_neighbours(target: Floats, source: Floats, mesh: Floats) -> Floats:
    """Each vertex takes a nearby vertex's motion if that fits its own pixels clearly better."""
    out = np.empty_like(mesh)
    _adopt(mesh.shape[1:], target, source, mesh, out)
    return out


@kernel
def _search(row: int, column: int, target: Grid, source: Grid, reach: int, out: Grid) -> None:
    top, left = max(row * CELL - 5, 0), max(column * CELL - 5, 0)
    bottom = min(row * CELL + 5, int32(target.shape[1]))
    right = min(column * CELL + 5, int32(target.shape[2]))
    shown = 0.0
    for y in range(top, bottom):
        for x in range(left, right):
            shown += 1.0 if target[0, y, x] == target[0, y, x] else 0.0
    best, u, v = 1.0, 0.0, 0.0
    for dy in range(-reach, reach + 1 if shown >= 12.0 else -reach):
        for dx in range(-reach, reach + 1):
            count, total = 0.0, 0.0
            for y in range(max(top, -dy), min(bottom, int32(source.shape[1]) - dy)):
                for x in range(max(left, -dx), min(right, int32(source.shape[2]) - dx)):
                    miss = abs(
                        target[0, uint64(y), uint64(x)] - source[0, uint64(y + dy), uint64(x + dx)]
                    )
                    count += 1.0 if miss >= 0.0 else 0.0
                    total += min(miss, 0.1) if miss >= 0.0 else 0.0
            cost = (total + 0.04 * (shown - count)) / shown + 0.0005 * float32(abs(dx) + abs(dy))
            if cost < best:
                best, u, v = cost, float32(dx), float32(dy)
    out[0, row, column], out[1, row, column] = u, v
    out[2, row, column] = shown * 0.01 * max(1.0 - best * 16.0, 0.0)


def search_vertices(target: Floats, source: Floats, reach: int) -> tuple[Floats, Floats]:
    """Each vertex's best whole-pixel motion, and how much it deserves belief."""
    out = empty((3, *mesh_shape(target.shape)), target)
    _search(out.shape[1:], target, source, reach, out)
    return out[:2], out[2]
