"""Dense motion between two pictures."""

import cv2
import numpy as np

from cleanplate.kernels.kernel import Floats

LEAST_SIDE = 48
"""Of a picture that has room for a pyramid of patches."""


def dense_flow(start: Floats, end: Floats) -> Floats:
    """(h, w, 2): how far each pixel of `start` moves, in x and y."""
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    first, second = (
        cv2.convertScaleAbs(cv2.cvtColor(p, cv2.COLOR_RGB2GRAY), alpha=255) for p in (start, end)
    )
    return np.asarray(solver.calc(first, second, None), np.float32)  # type: ignore[call-overload]
