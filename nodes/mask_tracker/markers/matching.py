"""Looks for one marker. Points are complex numbers here, x + iy, and so are turns with zooms."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from cleanplate.engine.values.region import Region
from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.mask_tracker.view import View

RADIUS = 4
"""Every marker is resampled to this radius, so that a large one costs no more than a small."""
_HALF = 7
"""Of the side of the square that is compared."""
_KEPT_HALF = 12
"""Of the side of the square that is kept, which leaves room to turn and blur it."""
_LEAST_SCORE = 0.7
_MOST_PEAKS = 8
_ZOOM_STEP = 1.06
_STEPS = np.arange(-_HALF, _HALF + 1, dtype=np.float32)
OFFSETS = _STEPS + 1j * _STEPS[:, None]
"""Of each compared sample from the marker's centre."""
_WEIGHTS = 1 / (1 + (np.abs(OFFSETS) / (1.3 * RADIUS)) ** 8)
"""What lies further out may not move with the marker."""
_WEIGHTS /= _WEIGHTS.sum()


@dataclass(frozen=True, eq=False)
class Marker:
    portrait: Floats
    latest: Floats
    """How it last looked, which follows changes of light, focus and blur."""
    radius: float
    """On its key frame."""
    pose: complex
    """Its turn and zoom since then."""
    velocity: complex

    @property
    def step(self) -> float:
        """Pixels of the plate between the samples that it is compared on."""
        return self.radius * abs(self.pose) / RADIUS

    def template(self, pose: complex | None = None, shutter: float = 0) -> Floats:
        """How it would look in that pose, blurred by so much of its motion."""
        turn = abs(self.pose) / (pose or self.pose)
        blur = shutter * self.velocity / self.step
        offsets = np.linspace(-0.5, 0.5, 7) * blur if shutter else [0]
        middle = complex(_KEPT_HALF, _KEPT_HALF)
        copies = [_sampled(self.portrait, middle + turn * at, turn, _HALF) for at in offsets]
        return np.mean(copies, axis=0, dtype=np.float32)

    def templates(self, pose: complex | None = None) -> list[Floats]:
        fast = abs(self.velocity) > RADIUS * self.step
        return [self.template(pose, shutter) for shutter in ((0, 0.5) if fast else (0,))]


def portrait(view: View, centre: complex, radius: float) -> Floats:
    return _patch(view, centre, radius / RADIUS, _KEPT_HALF)


def appearance(view: View, centre: complex, radius: float) -> Floats:
    return _patch(view, centre, radius / RADIUS, _HALF)


def peaks(view: View, marker: Marker, centre: complex, reach: float) -> np.ndarray:
    """The best places within reach of a point that look like the marker."""
    half = math.ceil(reach / marker.step) + 1
    patch = _patch(view, centre, marker.step, half + _HALF)
    keyed = np.max([_scores(patch, template) for template in marker.templates()], axis=0)
    # The key still has a say, or the marker would drift, or turn into what covers it.
    scores = np.maximum(keyed, (keyed + _scores(patch, marker.latest)) / 2)
    highest = (scores >= cv2.dilate(scores, np.ones((5, 5)))) & (scores > _LEAST_SCORE)
    rows, columns = (index + 1 for index in highest[1:-1, 1:-1].nonzero())
    places = columns + 1j * rows - complex(half, half)
    for axis, down, across in ((1, 0, 1), (1j, 1, 0)):
        before, at, after = (scores[rows + n * down, columns + n * across] for n in (-1, 0, 1))
        places += axis * (after - before) / np.maximum(2 * (2 * at - before - after), 1e-6)
    # A place that is much the worse match is no rival, however near it lies.
    found = scores[rows, columns]
    best = np.argsort(-found, kind="stable")[:_MOST_PEAKS]
    return np.asarray(
        centre + marker.step * places[best[found[best] > found.max(initial=0) - 0.12]]
    )


def best_pose(patch: Floats, marker: Marker, suggested: complex) -> complex:
    """Of a marker with this appearance."""
    options = {marker.pose * zoom: 0.0 for zoom in (_ZOOM_STEP, 1 / _ZOOM_STEP)}
    options[marker.pose] = 0.01
    if suggested:  # Blur passes for a zoom, so the marker's neighbours are the better witness.
        options[suggested] = 0.1

    def merit(pose: complex) -> float:
        score = max(_scores(patch, template)[0, 0] for template in marker.templates(pose))
        return float(score + options[pose])

    return max((pose for pose in options if 1 / 8 < abs(pose) < 8), key=merit)


def _scores(patch: Floats, template: Floats) -> Floats:
    """Correlation, less where the contrast or the mean colour is far from the template's."""
    mean = np.tensordot(_WEIGHTS, template)
    pattern = template - mean
    means, squares = (
        cv2.filter2D(values, -1, _WEIGHTS)[_HALF:-_HALF, _HALF:-_HALF]
        for values in (patch, np.square(patch).sum(axis=2))
    )
    variance = squares - np.square(means).sum(axis=2)
    own = float(np.tensordot(_WEIGHTS, np.square(pattern)).sum()) + 1e-8
    shared = cv2.matchTemplate(patch, pattern * _WEIGHTS[..., None], cv2.TM_CCORR)
    shift = np.square(means - mean).sum(axis=2)
    return np.asarray(shared / np.sqrt(own * np.maximum(variance, own / 4)) / (1 + 2 * shift))


def _patch(view: View, centre: complex, step: float, half: int) -> Floats:
    """A square of samples, `step` pixels apart."""
    corner = Region(int(centre.real), int(centre.imag), int(centre.real) + 1, int(centre.imag) + 1)
    window = corner.grown(math.ceil((half + 1) * step) + 1)
    side = round(window.width / max(step, 1))
    scale = side / window.width
    middle = (centre - complex(window.left, window.top)) * scale - (0.5 + 0.5j)
    return _sampled(view.picture(window, (side, side)), middle, step * scale, half)


def _sampled(picture: Floats, middle: complex, step: complex, half: int) -> Floats:
    corner = middle - step * complex(half, half)
    matrix = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (2 * half + 1,) * 2
    out = cv2.warpAffine(picture, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(out, np.float32)
