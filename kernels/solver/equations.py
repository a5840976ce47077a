"""The photometric term: each vertex's normal equations, from the pixels of its four cells."""

import numpy as np
from numpy import float32, nan, uint64

from cleanplate.kernels.kernel import Floats, Grid, Scalar, helper, kernel
from cleanplate.kernels.mesh import CELL, destination, expand_rows
from cleanplate.kernels.planes import between_rows
from cleanplate.kernels.sampling import bilinear, inside

NOISE = 0.012
"""Differences under this, on the analysis curve, are not evidence of misalignment."""

XX, XY, YY, XR, YR, SUPPORT, MATCH = range(7)
"""Planes of the equations: the 2x2 matrix, its right side, the share of pixels that both frames
show, and how well those agree, from 0 to 1."""

_GX, _GY, _R, _ONE, _INVERSE_WEIGHT, _WEIGHT = range(6)
"""Planes of terms for each pixel."""

Sums = tuple[Scalar, Scalar, Scalar, Scalar]


@kernel
def _warp_lit(y: int, x: int, source: Grid, rows: Grid, out: Grid) -> None:
    from_y, from_x = destination(rows, y, x)
    offset = between_rows(rows, 2, (float32(y) + 0.5) * (1.0 / float32(CELL)), x)
    value = bilinear(source, 0, from_y, from_x) + offset
    within = inside(from_x, source.shape[2]) & inside(from_y, source.shape[1])
    out[y, x] = value if within else float32(nan)


@kernel
def _terms(
    y: int,
    x: int,
    target: Grid,
    warped: Grid,
    gxs: Grid,
    gys: Grid,
    rs: Grid,
    ones: Grid,
    inverses: Grid,
    weights: Grid,
) -> None:
    gx = target[0, y + 1, x + 2] - target[0, y + 1, x] + warped[y + 1, x + 2] - warped[y + 1, x]
    gy = target[0, y + 2, x + 1] - target[0, y, x + 1] + warped[y + 2, x + 1] - warped[y, x + 1]
    residual = warped[y + 1, x + 1] - target[0, y + 1, x + 1]
    # Sharp edges never match exactly, so the tolerance grows with the gradient.
    inverse = NOISE * NOISE + 0.004 * (gx * gx + gy * gy) + residual * residual
    known, row, column = inverse > 0.0, y + 1 + CELL, x + 1
    gxs[row, column] = 0.25 * gx if known else 0.0
    gys[row, column] = 0.25 * gy if known else 0.0
    rs[row, column] = residual if known else 0.0
    ones[row, column] = 1.0
    inverses[row, column] = inverse if known else 0.0
    weights[row, column] = 1.0 / inverse if known else 0.0


@helper
def _tent(offset: int) -> Scalar:
    """The vertex's share of a pixel, over the two cells around it. Sums to 1."""
    return (1.0 - abs(float32(offset - CELL) + 0.5) / float32(CELL)) / float32(CELL)


@helper
def _row(terms: Grid, term: int, y: Scalar, x: int, share: Scalar) -> Sums:
    value = share * terms[_WEIGHT, y, x] * terms[term, y, x]
    return value * terms[_GX, y, x], value * terms[_GY, y, x], value * terms[_R, y, x], value


@helper
def _plus(a: Sums, b: Sums) -> Sums:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]


@helper
def _four_rows(terms: Grid, term: int, top: Scalar, x: int, offset: int) -> Sums:
    """Written out, since only a loop with no loop inside it is vectorised."""
    sums = _row(terms, term, top + offset, x, _tent(offset))
    sums = _plus(sums, _row(terms, term, top + offset + 1, x, _tent(offset + 1)))
    sums = _plus(sums, _row(terms, term, top + offset + 2, x, _tent(offset + 2)))
    return _plus(sums, _row(terms, term, top + offset + 3, x, _tent(offset + 3)))


@kernel
def _sum_down(
    term: int, row: int, x: int, terms: Grid, by_gx: Grid, by_gy: Grid, by_r: Grid, alone: Grid
) -> None:
    top, column = row * CELL, x + CELL
    above = _plus(_four_rows(terms, term, top, x, 0), _four_rows(terms, term, top, x, 4))
    below = _plus(_four_rows(terms, term, top, x, 8), _four_rows(terms, term, top, x, 12))
    sums = _plus(above, below)
    by_gx[term, row, column], by_gy[term, row, column] = sums[0], sums[1]
    by_r[term, row, column], alone[term, row, column] = sums[2], sums[3]


@helper
def _across(sums: Grid, first: int, second: int, row: int, column: int) -> Scalar:
    """The weighted mean, around a vertex, of the product of two terms."""
    total = 0.0
    for offset in range(2 * CELL):
        total += _tent(offset) * sums[first, second, row, uint64(column * CELL + offset)]
    return total


@kernel
def _sum_across(row: int, column: int, sums: Grid, mesh: Grid, out: Grid) -> None:
    """Each vertex has its own brightness offset, eliminated here, so light is not motion."""
    share = 0.97 / (_across(sums, _ONE, _ONE, row, column) + 1.0)
    x, y = _across(sums, _ONE, _GX, row, column), _across(sums, _ONE, _GY, row, column)
    r = _across(sums, _ONE, _R, row, column)
    out[XX, row, column] = _across(sums, _GX, _GX, row, column) - share * x * x
    out[XY, row, column] = _across(sums, _GX, _GY, row, column) - share * x * y
    out[YY, row, column] = _across(sums, _GY, _GY, row, column) - share * y * y
    out[XR, row, column] = _across(sums, _R, _GX, row, column) - share * x * r
    out[YR, row, column] = _across(sums, _R, _GY, row, column) - share * y * r
    support = _across(sums, _ONE, _INVERSE_WEIGHT, row, column)
    out[SUPPORT, row, column] = support
    out[MATCH, row, column] = (support - _across(sums, _R, _R, row, column)) / max(support, 1e-6)
    mesh[2, row, column] -= share * r


def photometric_equations(target: Floats, source: Floats, lit_mesh: Floats) -> Floats:
    """The third plane of `lit_mesh` is the brightness offset, which is updated in place."""
    _, height, width = target.shape
    _, rows, columns = lit_mesh.shape
    warped = np.empty((height, width), float32)
    _warp_lit(warped.shape, source, expand_rows(lit_mesh, width), warped)
    terms = np.empty((_WEIGHT + 1, height + 2 * CELL, width), float32)
    terms[:, : CELL + 1] = terms[:, -CELL - 1 :] = terms[..., :: width - 1] = 0
    _terms((height - 2, width - 2), target, warped, *terms)
    sums = np.zeros((_ONE + 1, _WEIGHT, rows, width + 2 * CELL), float32)
    _sum_down((_WEIGHT, rows, width), terms, *sums)
    equations = np.empty((MATCH + 1, rows, columns), float32)
    _sum_across((rows, columns), sums, lit_mesh, equations)
    return equations
