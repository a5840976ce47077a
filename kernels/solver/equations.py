"""The photometric term: each vertex's normal equations, from the pixels of its four cells."""

import numpy as np
from numpy import float32, nan

from cleanplate.kernels.kernel import Floats, Grid, Scalar, helper, kernel
from cleanplate.kernels.mesh import CELL, destination, expand_rows
from cleanplate.kernels.planes import between_rows
from cleanplate.kernels.sampling import bilinear, inside

NOISE = 0.012
"""Differences under this, on the analysis curve, are not evidence of misalignment."""

XX, XY, YY, XR, YR, SUPPORT, MATCH = range(7)
"""Planes of the equations: the 2x2 matrix, its right side, the share of pixels that both frames
show, and how well those agree, from 0 to 1."""

_WEIGHT, _X, _Y, _R = range(7, 11)


@kernel
def _warp_lit(y: int, x: int, source: Grid, rows: Grid, out: Grid) -> None:
    from_y, from_x = destination(rows, y, x)
    offset = between_rows(rows, 2, (float32(y) + 0.5) * (1.0 / float32(CELL)), x)
    value = bilinear(source, 0, from_y, from_x) + offset
    within = inside(from_x, source.shape[2]) & inside(from_y, source.shape[1])
    out[y, x] = value if within else float32(nan)


@kernel
def _residuals(
    y: int, x: int, target: Grid, warped: Grid, ws: Grid, gxs: Grid, gys: Grid, rs: Grid
) -> None:
    gx = target[0, y + 1, x + 2] - target[0, y + 1, x] + warped[y + 1, x + 2] - warped[y + 1, x]
    gy = target[0, y + 2, x + 1] - target[0, y, x + 1] + warped[y + 2, x + 1] - warped[y, x + 1]
    gx *= 0.25
    gy *= 0.25
    residual = warped[y + 1, x + 1] - target[0, y + 1, x + 1]
    # Sharp edges never match exactly, so the tolerance grows with the gradient.
    weight = 1.0 / (NOISE * NOISE + 0.06 * (gx * gx + gy * gy) + residual * residual)
    known = weight > 0.0
    ws[y + 1 + CELL, x + 1] = weight if known else 0.0
    gxs[y + 1 + CELL, x + 1] = gx if known else 0.0
    gys[y + 1 + CELL, x + 1] = gy if known else 0.0
    rs[y + 1 + CELL, x + 1] = residual if known else 0.0


@helper
def _tent(offset: int) -> Scalar:
    """The vertex's share of a pixel, over the two cells around it. Sums to 1."""
    return (1.0 - abs(float32(offset - CELL) + 0.5) / float32(CELL)) / float32(CELL)


@kernel
def _sum_down(row: int, x: int, pixels: Grid, out: Grid) -> None:
    xx, xy, yy, xr, yr, support, miss = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    total, total_x, total_y, total_r = 0.0, 0.0, 0.0, 0.0
    for offset in range(2 * CELL):
        y, share = row * CELL + offset, _tent(offset)
        w, gx, gy, r = pixels[0, y, x] * share, pixels[1, y, x], pixels[2, y, x], pixels[3, y, x]
        wx, wy, wr = w * gx, w * gy, w * r
        xx += wx * gx
        xy += wx * gy
        yy += wy * gy
        xr += wx * r
        yr += wy * r
        support += share if w > 0.0 else 0.0
        miss += wr * r
        total += w
        total_x += wx
        total_y += wy
        total_r += wr
    column = x + CELL
    out[row, column, XX], out[row, column, XY], out[row, column, YY] = xx, xy, yy
    out[row, column, XR], out[row, column, YR] = xr, yr
    out[row, column, SUPPORT], out[row, column, MATCH] = support, support - miss
    out[row, column, _WEIGHT], out[row, column, _R] = total, total_r
    out[row, column, _X], out[row, column, _Y] = total_x, total_y


@helper
def _across(sums: Grid, row: int, column: int, term: int) -> Scalar:
    total = 0.0
    for offset in range(2 * CELL):
        total += _tent(offset) * sums[row, column * CELL + offset, term]
    return total


@kernel
def _sum_across(row: int, column: int, sums: Grid, mesh: Grid, out: Grid) -> None:
    """Each vertex has its own brightness offset, eliminated here, so light is not motion."""
    share = 0.97 / (_across(sums, row, column, _WEIGHT) + 1.0)
    x, y = _across(sums, row, column, _X), _across(sums, row, column, _Y)
    r, support = _across(sums, row, column, _R), _across(sums, row, column, SUPPORT)
    out[XX, row, column] = _across(sums, row, column, XX) - share * x * x
    out[XY, row, column] = _across(sums, row, column, XY) - share * x * y
    out[YY, row, column] = _across(sums, row, column, YY) - share * y * y
    out[XR, row, column] = _across(sums, row, column, XR) - share * x * r
    out[YR, row, column] = _across(sums, row, column, YR) - share * y * r
    out[SUPPORT, row, column] = support
    out[MATCH, row, column] = _across(sums, row, column, MATCH) / max(support, 1e-6)
    mesh[2, row, column] -= share * r


def photometric_equations(target: Floats, source: Floats, lit_mesh: Floats) -> Floats:
    """The third plane of `lit_mesh` is the brightness offset, which is updated in place."""
    _, height, width = target.shape
    _, rows, columns = lit_mesh.shape
    warped = np.empty((height, width), float32)
    _warp_lit(warped.shape, source, expand_rows(lit_mesh, width), warped)
    pixels = np.zeros((4, height + 2 * CELL, width), float32)
    _residuals((height - 2, width - 2), target, warped, *pixels)
    sums = np.zeros((rows, width + 2 * CELL, 11), float32)
    _sum_down((rows, width), pixels, sums)
    equations = np.empty((7, rows, columns), float32)
    _sum_across((rows, columns), sums, lit_mesh, equations)
    return equations
