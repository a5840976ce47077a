"""Spares the network a frame that motion alone explains."""

import cv2
import numpy as np

from cleanplate.nodes.mask_tracker.flow.carrying import carry
from cleanplate.nodes.mask_tracker.method import Step
from cleanplate.nodes.mask_tracker.sighting import Sighting, likely
from cleanplate.nodes.mask_tracker.view import centre_of, resized

_SHAPE = (224, 224)
_TRUSTED = 0.6
"""The mean trust at which a carried matte is within about 0.01 of the network's overlap."""
_WORST = 0.15
"""The least for any small patch, since one limb may outrun the flow."""


def between(step: Step) -> Sighting | None:
    """The previous frame's result, moved, if that can be trusted. It leaves no memory."""
    previous, window = step.previous, step.previous.window
    extent = previous.extent().grown(1)
    if not extent or extent & window != extent:  # More of the object may be coming into view.
        return None
    then, now = (view.picture(window, _SHAPE) for view in (step.previous_view, step.view))
    carried = carry(likely(resized(previous.logits, _SHAPE)), then, now)
    near = carried.away < 4
    worst = cv2.blur(carried.trust, (15, 15))[near].min(initial=1)
    if not near.any() or carried.trust[near].mean() < _TRUSTED or worst < _WORST:
        return None
    shape = previous.logits.shape
    back = resized(carried.back, shape) * np.float32(shape[0] / _SHAPE[0])
    places = np.indices(shape, np.float32)
    across, down = places[1] + back[..., 0], places[0] + back[..., 1]
    logits = cv2.remap(previous.logits, across, down, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
    seen = Sighting(window, np.asarray(logits, np.float32))
    state = {name: previous.state[name] for name in ("good", "size", "velocity")}
    return Sighting(window, seen.logits, state | {"centre": centre_of(seen.extent() or window)})
