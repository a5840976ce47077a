"""Reading a grid between its elements. Element (0, 0) is at position (0, 0)."""

from numpy import float32, int32, uint64

from cleanplate.kernels.kernel import Grid, Scalar, helper


@helper
def mix(a: Scalar, b: Scalar, share: Scalar) -> Scalar:
    return a + (b - a) * share


@helper
def clamp(value: Scalar, low: Scalar, high: Scalar) -> Scalar:
    """NaN becomes `low`, so a clamped position is always safe to read."""
    raised = value if value > low else low
    return raised if raised < high else high


@helper
def between(position: Scalar, size: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """The elements either side of a position, held at the edges, and the second one's share."""
    held = clamp(position, float32(0.0), float32(size - 1))
    first = int32(held)
    # Unsigned indices spare the test for Python's negative ones.
    return uint64(first), uint64(min(first + 1, size - 1)), held - float32(first)


@helper
def bilinear(planes: Grid, plane: Scalar, y: Scalar, x: Scalar) -> Scalar:
    top, bottom, down = between(y, planes.shape[1])
    left, right, across = between(x, planes.shape[2])
    upper = mix(planes[plane, top, left], planes[plane, top, right], across)
    lower = mix(planes[plane, bottom, left], planes[plane, bottom, right], across)
    return mix(upper, lower, down)


@helper
def inside(position: Scalar, size: Scalar) -> Scalar:
    return (position >= -0.5) & (position <= float32(size) - 0.5)
