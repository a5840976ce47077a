"""Four floats at a time. A CPU does each of these helpers in one instruction."""

from cleanplate.kernels.kernel import Grid, Scalar, helper

Lanes = tuple[Scalar, Scalar, Scalar, Scalar]


@helper
def lanes_at(flat: Grid, start: Scalar) -> Lanes:
    return flat[start], flat[start + 1], flat[start + 2], flat[start + 3]


@helper
def plus_scaled(a: Lanes, b: Lanes, scale: Scalar) -> Lanes:
    return a[0] + b[0] * scale, a[1] + b[1] * scale, a[2] + b[2] * scale, a[3] + b[3] * scale


@helper
def lesser(a: Lanes, b: Lanes) -> Lanes:
    return min(a[0], b[0]), min(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
