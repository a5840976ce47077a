"""Whether any of a marker shows, where too little of it does to be matched."""

from collections.abc import Sequence

import cv2
import numpy as np

from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.mask_tracker.markers.matching import OFFSETS, RADIUS

_SAME = 0.07
"""The difference in colour that grain and a change of light may make."""
_ONE_SIDED = 1
"""An even ring is 0. The part of one beyond an edge that touches the marker is about 1.4."""
_DISC = np.abs(OFFSETS) < RADIUS + 1
_RING = (np.abs(OFFSETS) > RADIUS + 0.5) & (np.abs(OFFSETS) < RADIUS + 3.5)
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def glimpse(patch: Floats, templates: Sequence[Floats], latest: Floats) -> tuple[bool, bool]:
    """Whether part of the marker is seen, and whether it is at least at an occluder's edge."""
    own = _own(templates[0])[0]
    # The latest picture may hold some of the occluder, which must not pass for the marker.
    seen = _is_seen(patch, latest, own) or any(_is_seen(patch, one, _DISC) for one in templates)
    return seen, seen or any(_is_at_an_edge(patch, one) for one in templates)


def _is_seen(patch: Floats, template: Floats, allowed: np.ndarray) -> bool:
    """Stray pixels of an occluder match by chance. A block across the marker's rim seldom does."""
    own, contrast = _own(template)
    own &= allowed
    # The place is only known to a pixel or so.
    low, high = cv2.erode(template, _NEIGHBOURS), cv2.dilate(template, _NEIGHBOURS)
    alike = _distance(patch, np.clip(patch, low, high)) < _SAME
    alike &= ~own | (_distance(patch, template) < contrast / 2)
    return bool(((_count(alike) >= 23) & (_count(own & alike) > 0) & (_count(~own) >= 9)).any())


def _is_at_an_edge(patch: Floats, template: Floats) -> bool:
    """The surround shows on one side. An occluder of the same colour would match all round."""
    alike = _RING & (_distance(patch, template) < _SAME)
    return bool(abs(OFFSETS[alike].sum()) > _ONE_SIDED * _RING.sum())


def _own(template: Floats) -> tuple[np.ndarray, np.ndarray]:
    """The marker's pixels, and how far each is from the colour around it."""
    contrast = _distance(template, np.median(template[_RING], axis=0)) * _DISC
    return contrast > 0.4 * contrast.max(), contrast


def _distance(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.norm(one - other, axis=2))


def _count(flags: np.ndarray) -> np.ndarray:
    """In the 5x5 block around each pixel."""
    return cv2.boxFilter(
        flags.view(np.uint8), -1, (5, 5), normalize=False, borderType=cv2.BORDER_CONSTANT
    )
