"""Motion between two pictures."""

import cv2
import numpy as np

from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.mask_tracker.view import resized

LEAST_SIDE = 48
"""Of a picture that has room for a pyramid of patches."""
_COARSE = 40


def dense_flow(start: Floats, end: Floats) -> Floats:
    """(h, w, 2): how far each pixel of `start` moves, in x and y."""
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    first, second = (
        cv2.convertScaleAbs(cv2.cvtColor(p, cv2.COLOR_RGB2GRAY), alpha=255) for p in (start, end)
    )
    return np.asarray(solver.calc(first, second, None), np.float32)  # type: ignore[call-overload]


def jump(alpha: Floats, then: Floats, now: Floats) -> np.ndarray:
    """How far the object as a whole has moved, if that is further than flow would follow.

    In x and y, as shares of the picture's size.
    """
    alpha, then, now = (resized(values, (_COARSE, _COARSE)) for values in (alpha, then, now))
    reach = _COARSE // 3
    padded = cv2.copyMakeBorder(now, reach, reach, reach, reach, cv2.BORDER_REPLICATE)
    errors = cv2.matchTemplate(padded, then, cv2.TM_SQDIFF, mask=alpha)
    least, _, place, _ = cv2.minMaxLoc(errors)
    followed = errors[reach - 2 : reach + 3, reach - 2 : reach + 3].min()
    return (np.array(place) - reach) / _COARSE * (least + 1e-3 < followed / 2)
