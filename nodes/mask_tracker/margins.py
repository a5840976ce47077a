"""What a removal needs beyond an object's edge."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from cleanplate.engine.values.matte import Matte
from cleanplate.nodes.analysis.distance import distance_from
from cleanplate.nodes.mask_tracker.edges import Weighted, blended
from cleanplate.nodes.mask_tracker.motion import LEAST_SIDE, dense_flow, jump
from cleanplate.nodes.mask_tracker.view import View, fitted, resized, size_of

_DOUBTFUL = -4.5
"""The logit above which a pixel may well be the object's."""
_DOUBT_REACH = 0.2
"""As a share of the object's size. Doubts that are further off are about other objects."""
_MARGIN = 0.01
"""As a share of the frame's height. It holds the lens's blur and the track's usual error."""
_FLOW_PIXELS = 160**2


def covering(view: View, tracks: Weighted, tight: Matte) -> Matte:
    """A hard matte of all that may be the object, and a margin."""
    if not tight.region:
        return tight
    margin = max(_MARGIN * min(view.bounds.shape), *(seen.cell for _, seen in tracks), 2)
    reach = _DOUBT_REACH * max(tight.region.shape)
    region = tight.region.grown(math.ceil(reach + margin)) & (view.bounds | tight.region)
    maybe = tight.over(region) > 0
    if tracks:
        maybe |= (blended(tracks, region, region.shape) > _DOUBTFUL) & (
            distance_from(maybe) <= reach
        )
    return Matte.from_array(distance_from(maybe) <= margin, region, tight.display_window)


def swept(matte: Matte, tight: Matte, view: View, beside: Sequence[View], shutter: float) -> Matte:
    """The matte, dragged as far as the object's parts move while the shutter is open."""
    if not (inner := tight.region & view.bounds) or not beside:
        return matte
    window = inner.grown(max(inner.shape) // 3 + 16) & view.bounds
    shape = tuple(max(side, LEAST_SIDE) for side in fitted(window, _FLOW_PIXELS))
    picture, alpha = view.picture(window, shape), resized(tight.over(window), shape)
    on_object, scale = alpha >= alpha.max() / 2, size_of(window) / shape[::-1]

    def motion_to(other: View) -> np.ndarray:
        there = other.picture(window, shape)
        if (shift := np.round(jump(alpha, picture, there) * size_of(window))).any():
            there = other.picture(window.moved(*map(int, shift)), shape)
        return np.asarray(dense_flow(picture, there)[on_object] * scale + shift)

    moves = np.concatenate([motion_to(other) for other in beside]) * (shutter / 2)
    # The fastest parts lead, but not the few vectors that are simply wrong.
    speeds = np.hypot(*moves.T)
    moves = np.round(moves[speeds <= np.quantile(speeds, 0.9)]).astype(np.int32)
    if not (reach := int(np.abs(moves).max())):
        return matte
    paths = np.zeros((2 * reach + 1,) * 2, np.uint8)
    cv2.fillConvexPoly(paths, cv2.convexHull(np.concatenate([moves, -moves]) + reach), 1)
    return _dilated(matte, paths | paths[::-1, ::-1])


def _dilated(matte: Matte, shape: np.ndarray) -> Matte:
    """By a convex shape, a row of it at a time, so the cost is not that of its area."""
    reach = len(shape) // 2
    region = matte.region.grown(reach)
    padded = np.pad(matte.alpha, ((0, 0), (2 * reach, 2 * reach)))
    alpha = np.zeros(region.shape, np.float32)
    for top, row in enumerate(shape):
        if (columns := np.flatnonzero(row)).size:
            line = np.ones((1, columns[-1] - columns[0] + 1), np.uint8)
            wide = cv2.dilate(padded, line, anchor=(0, 0))[:, 2 * reach - columns[-1] :]
            rows = alpha[top : top + len(padded)]
            np.maximum(rows, wide[:, : region.width], out=rows)
    return Matte.from_array(alpha, region, matte.display_window)
