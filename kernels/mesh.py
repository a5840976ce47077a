"""Meshes, and warping planes with them.

A mesh is shaped (2, rows, columns): the x and the y displacement of each vertex, in pixels.
Vertex (i, j) lies at (CELL * j, CELL * i), counted from the picture's corner, and motion is
bilinear between vertices.
"""

from functools import cache

import numpy as np
from numpy import float32, nan

from cleanplate.kernels.arrays import contiguous, empty
from cleanplate.kernels.kernel import Floats, Grid, Scalar, helper, kernel
from cleanplate.kernels.planes import between_rows, stretch_rows
from cleanplate.kernels.sampling import bilinear, clamp, inside

CELL = 8


def mesh_shape(picture: tuple[int, ...]) -> tuple[int, int]:
    return -(-picture[-2] // CELL) + 1, -(-picture[-1] // CELL) + 1


@cache
def vertices(shape: tuple[int, ...]) -> Floats:
    """The x and y of every vertex of a mesh of this shape."""
    return np.ascontiguousarray(np.indices(shape[-2:], float32)[::-1] * CELL)


@helper
def _extended(mesh: Grid, plane: int, row: Scalar, column: Scalar) -> Scalar:
    """Beyond its edge a mesh goes on along its mean slope, as a camera's motion would."""
    last_row, last_column = float32(mesh.shape[1] - 1), float32(mesh.shape[2] - 1)
    held_row = clamp(row, float32(0.0), last_row)
    held_column = clamp(column, float32(0.0), last_column)
    value = bilinear(mesh, plane, held_row, held_column)
    if row != held_row:
        slope = bilinear(mesh, plane, last_row, held_column)
        slope -= bilinear(mesh, plane, float32(0.0), held_column)
        value += slope * clamp((row - held_row) / last_row, float32(-2.0), float32(2.0))
    if column != held_column:
        slope = bilinear(mesh, plane, held_row, last_column)
        slope -= bilinear(mesh, plane, held_row, float32(0.0))
        value += slope * clamp((column - held_column) / last_column, float32(-2.0), float32(2.0))
    return value


@kernel
def _look_up(plane: int, y: int, x: int, mesh: Grid, values: Grid, out: Grid) -> None:
    row = float32(y) + mesh[1, y, x] * (1.0 / float32(CELL))
    column = float32(x) + mesh[0, y, x] * (1.0 / float32(CELL))
    out[plane, y, x] = _extended(values, plane, row, column)


def look_up(mesh: Floats, values: Floats) -> Floats:
    """Values held on another frame's vertices, read where this mesh's vertices land."""
    out = empty((len(values), *mesh.shape[1:]), mesh)
    _look_up(out.shape, contiguous(mesh), contiguous(values), out)
    return out


def chain(first: Floats, second: Floats) -> Floats:
    """The motion of `first` followed by that of `second`."""
    return first + look_up(first, second)


def invert(mesh: Floats) -> Floats:
    inverse = -mesh
    for _ in range(3):
        inverse = -look_up(inverse, mesh)
    return inverse


def motion_at(mesh: Floats, places: Floats) -> Floats:
    """On the CPU: the motion at (n, 2) places within the picture, x and y from its corner."""
    share, cell = np.modf(places / CELL)
    (across, down), (x, y) = share.T, cell.T.astype(np.intp)
    upper, lower = (
        mesh[:, row, x] * (1 - across) + mesh[:, row, x + 1] * across for row in (y, y + 1)
    )
    return (upper * (1 - down) + lower * down).T


def expand_rows(mesh: Floats, width: int, cell: float = CELL, left: int = 0) -> Floats:
    """The mesh at every pixel column, so that a warp reads it without gathering."""
    return stretch_rows(mesh, width, 1 / cell, (left + 0.5) / cell)


@helper
def destination(rows: Grid, y: int, x: int) -> tuple[Scalar, Scalar]:
    """The y and x where an expanded mesh sends a pixel."""
    row = (float32(y) + 0.5) * (1.0 / float32(CELL))
    return float32(y) + between_rows(rows, 1, row, x), float32(x) + between_rows(rows, 0, row, x)


@kernel
def _warp(plane: int, y: int, x: int, planes: Grid, rows: Grid, outside: float, out: Grid) -> None:
    from_y, from_x = destination(rows, y, x)
    value = bilinear(planes, plane, from_y, from_x)
    within = inside(from_x, planes.shape[2]) & inside(from_y, planes.shape[1])
    out[plane, y, x] = value if within else outside


def warp(planes: Floats, mesh: Floats, shape: tuple[int, ...], outside: float = nan) -> Floats:
    """What `planes` hold where the mesh sends each pixel of a picture of this shape."""
    out = empty((len(planes), *shape[-2:]), planes)
    _warp(out.shape, planes, expand_rows(mesh[:2], shape[-1]), outside, out)
    return out
