"""Outlines an object from a box or points, by GrabCut."""

import cv2
import numpy as np

from cleanplate.engine.values.matte import Matte
from cleanplate.nodes.mask_tracker.flow.tracker import from_mask
from cleanplate.nodes.mask_tracker.method import Clicks
from cleanplate.nodes.mask_tracker.sighting import SURE, Sighting
from cleanplate.nodes.mask_tracker.view import View, fitted, moved_to, resized, size_of

_PIXELS = 256**2
_CLICK_RADIUS = 3
_ALIKE = (40, 40, 40)


def from_clicks(view: View, clicks: Clicks) -> Sighting:
    extent = clicks.extent()
    if not (clicks.box or clicks.prior):  # Points alone do not say how large the object is.
        extent = extent.grown(min(view.bounds.shape) // 4) & view.bounds
    window = extent.grown(max(extent.shape) // 4 + 8) & view.bounds
    shape = fitted(window, _PIXELS)
    scale = shape[::-1] / size_of(window)

    def cells(points: np.ndarray) -> list[list[int]]:
        return list(((points - (window.left, window.top)) * scale).astype(int).tolist())

    labels = np.full(shape, cv2.GC_BGD, np.uint8)
    first, last = cells(np.array([[extent.left, extent.top], [extent.right, extent.bottom]]))
    cv2.rectangle(labels, first, last, cv2.GC_PR_FGD if clicks.box else cv2.GC_PR_BGD, cv2.FILLED)
    if prior := clicks.prior:
        labels[moved_to(prior.logits, prior.window, window, shape, -SURE) > 0] = cv2.GC_PR_FGD
    picture = cv2.convertScaleAbs(view.picture(window, shape), alpha=255)
    for point in cells(clicks.inside):
        near = cv2.circle(np.zeros_like(labels), point, min(shape) // 12, 1, cv2.FILLED)
        labels[(near > 0) & (labels != cv2.GC_BGD)] = cv2.GC_PR_FGD
    for point in cells(clicks.outside):
        labels[_patch_at(picture, point) & (labels != cv2.GC_BGD)] = cv2.GC_PR_BGD
    for points, certain in ((clicks.inside, cv2.GC_FGD), (clicks.outside, cv2.GC_BGD)):
        for point in cells(points):
            cv2.circle(labels, point, _CLICK_RADIUS, certain, cv2.FILLED)
    if 0 < np.count_nonzero(labels & 1) < labels.size:
        cv2.setRNGSeed(0)  # Of this thread only. GrabCut starts from random clusters.
        outside, inside = np.zeros((2, 1, 65))
        cv2.grabCut(picture, labels, (0, 0, 0, 0), outside, inside, 5, cv2.GC_INIT_WITH_MASK)
    found, size = labels & 1, size_of(extent) * scale
    if clicks.box and not len(clicks.outside) and found.sum() < 0.1 * size.prod():
        # Colour does not tell the object apart. Its motion may, once the track runs.
        cv2.ellipse(
            found, (np.mean([first, last], axis=0).tolist(), size.tolist(), 0), 1, cv2.FILLED
        )
    mask = Matte.from_array(resized(found.astype(np.float32), window.shape), window)
    return from_mask(view, mask) if mask.region else Sighting()


def _patch_at(picture: np.ndarray, point: list[int]) -> np.ndarray:
    """The connected pixels of about the colour at a point. A click alone would teach too little."""
    height, width = picture.shape[:2]
    filled = np.zeros((height + 2, width + 2), np.uint8)
    if 0 <= point[0] < width and 0 <= point[1] < height:
        flags = 8 | cv2.FLOODFILL_MASK_ONLY | cv2.FLOODFILL_FIXED_RANGE
        cv2.floodFill(cv2.blur(picture, (3, 3)), filled, point, 0, _ALIKE, _ALIKE, flags)
    return filled[1:-1, 1:-1] > 0
