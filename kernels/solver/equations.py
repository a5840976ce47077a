"""The photometric term: each vertex's normal equations, from the pixels of its four cells."""

import numpy as np
from numpy import float32, nan, uint64

from cleanplate.kernels.arrays import empty, zeros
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

_PRODUCTS = np.array(
    [(_GX, _GX), (_GX, _GY), (_GY, _GY), (_GX, _R), (_GY, _R), (_INVERSE_WEIGHT, _ONE), (_R, _R)]
    + [(term, _ONE) for term in (_GX, _GY, _R, _ONE)],
    np.uint32,
)
"""What is summed, weighted, around each vertex: one for each plane of the equations, then means."""
_MEANS = MATCH + 1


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
def _row(terms: Grid, first: Scalar, second: Scalar, row: int, x: int, offset: int) -> Scalar:
    y = row * CELL + offset
    return _tent(offset) * terms[_WEIGHT, y, x] * terms[first, y, x] * terms[second, y, x]


@helper
def _four_rows(terms: Grid, a: Scalar, b: Scalar, row: int, x: int, offset: int) -> Scalar:
    """Written out, since only a loop with no loop inside it is vectorised."""
    upper = _row(terms, a, b, row, x, offset) + _row(terms, a, b, row, x, offset + 1)
    return upper + _row(terms, a, b, row, x, offset + 2) + _row(terms, a, b, row, x, offset + 3)


@kernel
def _sum_down(product: int, row: int, x: int, terms: Grid, products: Grid, out: Grid) -> None:
    a, b = products[product, 0], products[product, 1]
    above = _four_rows(terms, a, b, row, x, 0) + _four_rows(terms, a, b, row, x, 4)
    below = _four_rows(terms, a, b, row, x, 8) + _four_rows(terms, a, b, row, x, 12)
    out[product, row, x + CELL] = above + below


@helper
def _across(sums: Grid, product: int, row: int, column: int) -> Scalar:
    total = 0.0
    for offset in range(2 * CELL):
        total += _tent(offset) * sums[product, row, uint64(column * CELL + offset)]
    return total


@kernel
def _sum_across(row: int, column: int, sums: Grid, mesh: Grid, out: Grid) -> None:
    """Each vertex has its own brightness offset, eliminated here, so light is not motion."""
    x, y = _across(sums, _MEANS + _GX, row, column), _across(sums, _MEANS + _GY, row, column)
    r = _across(sums, _MEANS + _R, row, column)
    share = 0.97 / (_across(sums, _MEANS + _ONE, row, column) + 1.0)
    out[XX, row, column] = _across(sums, XX, row, column) - share * x * x
    out[XY, row, column] = _across(sums, XY, row, column) - share * x * y
    out[YY, row, column] = _across(sums, YY, row, column) - share * y * y
    out[XR, row, column] = _across(sums, XR, row, column) - share * x * r
    out[YR, row, column] = _across(sums, YR, row, column) - share * y * r
    support = _across(sums, SUPPORT, row, column)
    out[SUPPORT, row, column] = support
    out[MATCH, row, column] = (support - _across(sums, MATCH, row, column)) / max(support, 1e-6)
    mesh[2, row, column] -= share * r


def photometric_equations(target: Floats, source: Floats, lit_mesh: Floats) -> Floats:
    """The third plane of `lit_mesh` is the brightness offset, which is updated in place."""
    _, height, width = target.shape
    _, rows, columns = lit_mesh.shape
    warped = empty((height, width), target)
    _warp_lit(warped.shape, source, expand_rows(lit_mesh, width), warped)
    terms = empty((_WEIGHT + 1, height + 2 * CELL, width), target)
    terms[:, : CELL + 1] = terms[:, -CELL - 1 :] = terms[..., :: width - 1] = 0
    _terms((height - 2, width - 2), target, warped, *terms)
    sums = zeros((len(_PRODUCTS), rows, width + 2 * CELL), target)
    _sum_down((len(_PRODUCTS), rows, width), terms, _PRODUCTS, sums)
    equations = empty((MATCH + 1, rows, columns), target)
    _sum_across((rows, columns), sums, lit_mesh, equations)
    return equations
