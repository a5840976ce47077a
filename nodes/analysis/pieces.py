"""Splits work so that its cost follows the area of thin or scattered holes, not their bounds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cleanplate.engine.devices.device import current
from cleanplate.engine.values.region import Region
from cleanplate.kernels.arrays import on_gpu
from cleanplate.kernels.proxy import Flags, any_in_blocks

_ROW_BYTES = 8 << 20
"""Of the video memory, for each row of a piece: many wide planes, on every thread."""
_SPARSE = 0.08
"""A large piece with less than this share active, as around a slanting wire, is cut again."""


def piece_size(on_cpu: int, like: NDArray[Any]) -> int:
    """A GPU pays by the launch and not by the pixel, so its pieces are as large as fit."""
    return max(current().video_memory // _ROW_BYTES, on_cpu) if on_gpu(like) else on_cpu


def pieces(active: Flags, size: int) -> list[Region]:
    """Rectangles, at most `size` tall and never overlapping, that cover the active elements."""
    whole = Region(0, 0, *active.shape[::-1])
    found = []
    for piece in _banded(active, whole, size):
        flags = active[piece.within(whole)]
        is_sparse = np.count_nonzero(flags) < _SPARSE * flags.size and flags.size > size**2
        found += _banded(flags, piece, max(size // 4, 1)) if is_sparse else [piece]
    return found


def islands(active: Flags, margin: int) -> list[Region]:
    """The bounds of each group of active elements, with at least this margin. They may overlap."""
    import cv2

    height, width = active.shape
    padded = np.pad(active, ((0, -height % margin), (0, -width % margin)))
    near = any_in_blocks(any_in_blocks(padded, margin), 1, 1)
    boxes = margin * np.asarray(cv2.connectedComponentsWithStats(near.view(np.uint8))[2])[1:, :4]
    whole = Region(0, 0, width, height)
    return [Region(x, y, x + across, y + down) & whole for x, y, across, down in boxes.tolist()]


def _banded(active: Flags, place: Region, size: int) -> list[Region]:
    found = []
    for top in range(0, len(active), size):
        band = active[top : top + size]
        columns = np.flatnonzero(band.any(axis=0))
        for run in np.split(columns, np.flatnonzero(np.diff(columns) > size // 4) + 1):
            if run.size:
                left = place.left + int(run[0])
                found.append(Region.around(band[:, run[0] : run[-1] + 1], left, place.top + top))
    return found
