"""What motion says of where the object is now."""

from dataclasses import dataclass

import cv2
import numpy as np

from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.mask_tracker.motion import dense_flow

_ROUND_TRIP = 1.5
"""Pixels by which going back and forth may miss before trust halves."""
_MISMATCH = 0.06
"""The difference in colour at which trust halves."""
_BINS = 25


@dataclass(frozen=True, eq=False)
class Carried:
    """Planes on the new picture."""

    alpha: Floats
    trust: Floats
    away: Floats
    """The distance from `alpha`."""
    back: Floats
    """(h, w, 2): the motion to the old picture."""
    relative: Floats
    """The same, less the background's."""


def carry(alpha: Floats, then: Floats, now: Floats) -> Carried:
    here = np.ascontiguousarray(np.indices(alpha.shape, np.float32)[::-1].transpose(1, 2, 0))
    back = dense_flow(now, then)

    def before(values: Floats) -> Floats:
        out = cv2.remap(values, here + back, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return np.asarray(out, np.float32)

    miss = _squared(back + before(dense_flow(then, now))) / _ROUND_TRIP**2
    trust = 1 / (1 + miss + cv2.blur(_squared(now - before(then)), (3, 3)) / _MISMATCH**2)
    alpha = before(alpha)
    away = np.minimum(cv2.distanceTransform((alpha < 0.5).view(np.uint8), cv2.DIST_L2, 3), 1000)
    return Carried(alpha, trust, away, back, back - _affine(back, here, (away > 4) * trust))


def grounded(carried: Carried, likely: Floats) -> Floats:
    """How surely each pixel moves with the background, while the object does not."""
    speeds = _squared(carried.relative)
    weights = carried.alpha * carried.trust * likely
    typical = float(np.sqrt((weights * speeds).sum() / (weights.sum() + 1e-6)))
    spread = 0.3 + 0.3 * typical
    return np.exp(-np.minimum(speeds / spread**2, 20)) * np.float32(np.tanh(typical) ** 2)


def motion_odds(carried: Carried, inside: Floats) -> Floats:
    """The log of the odds that each pixel is the object's, by which others move as it does."""
    squeezed = carried.relative / (np.abs(carried.relative) + 3)
    levels = (squeezed * (_BINS // 2) + _BINS / 2).astype(np.int32)
    bins = levels[..., 0] * _BINS + levels[..., 1]
    shares = []
    for weights in (inside * carried.trust, (1 - carried.alpha) * carried.trust):
        counts = np.bincount(bins.ravel(), weights.ravel(), _BINS**2).reshape(_BINS, _BINS)
        shares.append(cv2.GaussianBlur(counts / (counts.sum() + 1), (0, 0), 1) + 2e-4)
    return np.asarray(np.log(shares[0] / shares[1]).astype(np.float32).take(bins))


def _affine(flow: Floats, here: Floats, weights: Floats) -> Floats:
    """The one affine motion that most of the weighted pixels follow."""
    moves, places = (values[::5, ::5].reshape(-1, 2) for values in (flow, here))
    terms = np.column_stack([places, np.ones(len(places))])
    trust = prior = weights[::5, ::5].ravel() + 1e-4
    for tolerance in (4, 2, 1, 1):
        weighted = terms.T * trust
        matrix = np.linalg.solve(weighted @ terms + 1e-6 * np.eye(3), weighted @ moves)
        trust = prior / (1 + np.square(terms @ matrix - moves).sum(axis=1) / tolerance**2) ** 2
    return np.asarray(cv2.transform(here, matrix.T), np.float32)


def _squared(vectors: Floats) -> Floats:
    ones = np.ones((1, vectors.shape[2]), np.float32)
    return np.asarray(cv2.transform(vectors * vectors, ones), np.float32)
