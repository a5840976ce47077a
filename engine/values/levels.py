"""Brings a matte that was saved in another range to 0..1."""

import numpy as np

from cleanplate.engine.media.depth import Floats, Samples

_HIGHEST_BLACK = 0.1
"""Above the black of video range, of Cineon and of ACEScct."""
_LEAST_FLAT = 0.01


def at_full_scale(values: Samples) -> Samples:
    """Programs save masks as 0 and 1 in any integer, and as 0..255 in deeper types."""
    if values.dtype.kind == "b":
        return values
    # numpy compares halves slowly, but positive ones sort as their bits do.
    sortable = values.view(np.int16) if values.dtype == np.float16 else values
    peak = sortable.max().view(values.dtype)
    if (peak == 1 and values.dtype.kind != "f") or (peak == 255 and values.dtype != np.uint8):
        return np.asarray(np.divide(values, peak, dtype=np.float32))
    return values


def without_lifted_black(alpha: Floats) -> Floats | None:
    """None unless black is a flat dark grey, which a removal would take for matte everywhere."""
    black = _flat_level(alpha[alpha <= _HIGHEST_BLACK], _LEAST_FLAT * alpha.size)
    if not black:
        return None
    white = _flat_level(alpha[alpha > 0.5], 1) or 1
    return (alpha - black) / np.float32(white - black)


def _flat_level(values: Floats, least: float) -> float | None:
    """The value that most of them have."""
    if values.size < least:
        return None
    level = np.partition(values, values.size // 2)[values.size // 2]
    return float(level) if np.count_nonzero(values == level) > values.size / 2 else None
