"""The smoothness term: solves for a mesh's deviation from a prior, by red-black relaxation."""

from numpy import float32, sqrt

from cleanplate.kernels.arrays import empty, zeros
from cleanplate.kernels.kernel import Floats, Grid, Scalar, helper, kernel, kernel_in_order
from cleanplate.kernels.solver.equations import XR, XX, XY, YR, YY


@helper
def _bond(field: Grid, y: int, x: int, other_y: int, other_x: int, tear: float) -> Scalar:
    """Weakens where the two vertices part, so that one motion does not drag another."""
    if (other_y < 1) | (other_x < 1):
        return float32(0.0)
    if (other_y > field.shape[1] - 2) | (other_x > field.shape[2] - 2):
        return float32(0.0)
    dx = field[0, other_y, other_x] - field[0, y, x]
    dy = field[1, other_y, other_x] - field[1, y, x]
    return tear / sqrt(tear * tear + dx * dx + dy * dy)


@kernel
def _prepare(
    y: int, x: int, equations: Grid, field: Grid, stiffness: float, tear: float, out: Grid
) -> None:
    up = stiffness * _bond(field, y + 1, x + 1, y + 0, x + 1, tear)
    down = stiffness * _bond(field, y + 1, x + 1, y + 2, x + 1, tear)
    left = stiffness * _bond(field, y + 1, x + 1, y + 1, x + 0, tear)
    right = stiffness * _bond(field, y + 1, x + 1, y + 1, x + 2, tear)
    # A little damping keeps a vertex with no evidence and no neighbours where it is.
    xx, xy, yy = equations[XX, y, x] + 1e-4, equations[XY, y, x], equations[YY, y, x] + 1e-4
    u, v = field[0, y + 1, x + 1], field[1, y + 1, x + 1]
    bonds = up + down + left + right
    inverse = 1.0 / ((xx + bonds) * (yy + bonds) - xy * xy)
    out[y, x, 0], out[y, x, 1], out[y, x, 2], out[y, x, 3] = up, down, left, right
    out[y, x, 4] = xx * u + xy * v - equations[XR, y, x]
    out[y, x, 5] = xy * u + yy * v - equations[YR, y, x]
    out[y, x, 6], out[y, x, 7] = (yy + bonds) * inverse, -xy * inverse
    out[y, x, 8] = (xx + bonds) * inverse


@helper
def _pull(system: Grid, field: Grid, axis: int, y: int, x: Scalar) -> Scalar:
    pull = system[y, x, 4 + axis] + system[y, x, 0] * field[axis, y, x + 1]
    pull += system[y, x, 1] * field[axis, y + 2, x + 1] + system[y, x, 2] * field[axis, y + 1, x]
    return pull + system[y, x, 3] * field[axis, y + 1, x + 2]


@kernel_in_order
def _sweep(step: int, y: int, half: int, system: Grid, field: Grid) -> None:
    x = 2 * half + ((y + step) & 1)
    if x < system.shape[1]:
        pull_x, pull_y = _pull(system, field, 0, y, x), _pull(system, field, 1, y, x)
        u = system[y, x, 6] * pull_x + system[y, x, 7] * pull_y
        v = system[y, x, 7] * pull_x + system[y, x, 8] * pull_y
        field[0, y + 1, x + 1] += 1.7 * (u - field[0, y + 1, x + 1])
        field[1, y + 1, x + 1] += 1.7 * (v - field[1, y + 1, x + 1])


def relax(
    equations: Floats, deviation: Floats, stiffness: float, tear: float, sweeps: int = 12
) -> Floats:
    """The deviation that balances the equations, taken at `deviation`, against smoothness.

    Neighbours that differ by much more than `tear` pixels let go of each other.
    """
    _, rows, columns = deviation.shape
    field = zeros((2, rows + 2, columns + 2), deviation)
    field[:, 1:-1, 1:-1] = deviation
    system = empty((rows, columns, 9), deviation)
    _prepare((rows, columns), equations, field, float(stiffness), float(tear), system)
    _sweep((2 * sweeps, rows, (columns + 1) // 2), system, field)
    return field[:, 1:-1, 1:-1].copy()
