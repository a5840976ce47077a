"""Between the types that files store and float32."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[Any]
Floats = NDArray[np.float32]
StoredType = np.dtype[Any]

# Below this numpy is as quick, and OpenCV would take a tiny array for a scalar.
_OPENCV_MIN_SIZE = 256


def to_float(stored: Samples, out: Floats | None = None) -> Floats:
    """Integers become 0..1. Both arrays are (h, w, n), and each row of `out` is contiguous."""
    if out is None:
        out = np.empty(stored.shape, np.float32)
    if stored.dtype.kind != "f":
        np.divide(stored, np.iinfo(stored.dtype).max, out=out, dtype=np.float32)
    elif stored.dtype == np.float16 and stored.size >= _OPENCV_MIN_SIZE:
        _convert_half(stored, out)
    else:
        out[...] = stored
    return out


def from_float(values: Floats, stored_type: StoredType, bits: int | None = None) -> Samples:
    """Rounds (h, w, n) values to a stored type. What is finite stays finite.

    An integer of fewer `bits` than its type, as in 10-bit DPX, is spread over the type's range.
    """
    if stored_type.kind != "f":
        limits = np.iinfo(stored_type)
        steps = 2**bits - 1 if bits and bits < limits.bits else limits.max
        unit = np.nan_to_num(values).astype(np.float64).clip(limits.min / limits.max, 1)
        return np.asarray(np.rint(np.rint(unit * steps) * (limits.max / steps)), stored_type)
    if stored_type != np.float16:
        return values.astype(stored_type)
    largest = np.finfo(np.float16).max
    if not -largest <= values.min(initial=0) <= values.max(initial=0) <= largest:
        values = np.where(np.isinf(values), values, values.clip(-largest, largest))
    if values.size < _OPENCV_MIN_SIZE:
        return values.astype(np.float16)
    out = np.empty(values.shape, np.float16)
    _convert_half(values, out)
    return out


def _convert_half(source: Samples, out: Samples) -> None:
    """OpenCV uses the CPU's half instructions, which numpy does not, but only in arithmetic."""
    import cv2

    rows = len(source)
    depth = cv2.CV_16F if out.dtype == np.float16 else cv2.CV_32F
    cv2.multiply(source.reshape(rows, -1), np.ones(1), out.reshape(rows, -1), dtype=depth)
