"""Brings a matte that was saved in another range, or with a noisy black, to 0..1."""

import numpy as np

from cleanplate.engine.media.depth import Floats, Samples
from cleanplate.engine.values.matte import Matte

_HIGHEST_BLACK = 0.1
"""Above the black of video range, of Cineon and of ACEScct."""
_LEAST_FLAT = 0.01
_LEAST_SPECKS = 0.01
"""The share of a frame that faint specks must cover to be noise, and not fine detail."""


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


def with_true_black(matte: Matte) -> Matte:
    """A removal would take a dark grey or a noisy black for matte, all over the frame."""
    window = matte.display_window
    inside = matte.region & window
    if inside.width * inside.height < 0.8 * window.width * window.height:
        return matte
    alpha = _without_lifted_black(matte.alpha) if inside == window else None
    if alpha is None:
        alpha = _without_specks(matte.alpha)
    return matte if alpha is None else Matte.from_array(alpha, matte.region, window, matte.origin)


def _without_specks(alpha: Floats) -> Floats | None:
    """A soft edge or a faint wire is smooth in some direction. Dither and noise are not."""
    step = max(len(alpha) // 64, 1)
    above, row, below = (alpha[first : len(alpha) - 2 + first : step] for first in range(3))
    middle, around = row[:, 1:-1], [above[:, 1:-1], below[:, 1:-1], row[:, :-2], row[:, 2:]]
    specks = (middle <= _HIGHEST_BLACK) & (middle > np.maximum.reduce(around))
    if not specks.size or specks.mean() < _LEAST_SPECKS:
        return None
    # Only some rows were looked at, so the others may reach a little higher.
    floor = min(1.5 * float(middle[specks].max()), 1.5 * _HIGHEST_BLACK)
    return np.where(alpha > floor, alpha, np.float32(0))


def _without_lifted_black(alpha: Floats) -> Floats | None:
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
