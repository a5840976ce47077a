"""Runs SAM 2 on a window that follows the object, so that a small picture shows it in detail."""

from operator import attrgetter

import numpy as np

from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.region import EMPTY, Region
from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.mask_tracker.method import Clicks, Step
from cleanplate.nodes.mask_tracker.sam2.between import between
from cleanplate.nodes.mask_tracker.sam2.look import CELLS, SQUARE, Look, around, room
from cleanplate.nodes.mask_tracker.sam2.network import NO_CLICK, Network
from cleanplate.nodes.mask_tracker.sam2.outline import outline
from cleanplate.nodes.mask_tracker.sighting import Sighting, likely, logits_of
from cleanplate.nodes.mask_tracker.view import (
    View,
    centre_of,
    resized,
    size_of,
    window_at,
)

_SHRINK = 0.96
"""The most that the window closes in by in a frame, so that it still holds what is half hidden."""
_MEMORY_AGES = (1, 2, 4)
"""Which of the good frames behind this one the network is shown, besides the key."""
_POINTERS = 15
_GOOD = 0.5
"""The quality below which a frame is not remembered, and a lost object is not found."""

_quality = attrgetter("quality")


def from_mask(network: Network, view: View, mask: Matte) -> Sighting:
    extent = mask.region & view.bounds
    window = around(extent, view.bounds)
    features = network.see(view.picture(window, SQUARE))
    alpha = resized(mask.over(window), SQUARE)
    logits = logits_of(resized(alpha, CELLS))
    guess = network.outline(features, [NO_CLICK], logits)[0]
    return _key(network, Look(window, features, guess, extent), logits, alpha)


def from_clicks(network: Network, view: View, clicks: Clicks) -> Sighting:
    look = outline(network, view, clicks)
    alpha = (resized(look.guess.logits, SQUARE) > 0).astype(np.float32)
    return _key(network, look, look.guess.logits, alpha)


def _key(network: Network, look: Look, logits: Floats, alpha: Floats) -> Sighting:
    state: dict[str, np.ndarray] = {
        "memory": network.remember(look.features, alpha),
        "pointer": look.guess.pointer,
        "good": np.zeros(0, np.int64),
        "centre": centre_of(look.extent),
        "size": size_of(look.window),
        "velocity": np.zeros(2),
    }
    return Sighting(look.window, logits, state)


def follow(network: Network, step: Step) -> Sighting:
    if "memory" in step.previous.state and (carried := between(step)):
        return carried
    before, look = step.previous.state, _find(network, step)
    state = {name: before[name] for name in ("good", "centre", "size")} | {"velocity": np.zeros(2)}
    if not look.extent:
        return Sighting(state=state)
    state["centre"] = centre_of(look.extent)
    state["size"] = np.maximum(room(look.extent, step.view.bounds), _SHRINK * before["size"])
    if step.previous.extent():
        state["velocity"] = (before["velocity"] + state["centre"] - before["centre"]) / 2
    if look.guess.quality > _GOOD:
        alpha = likely(resized(look.guess.logits, SQUARE))
        state["memory"] = network.remember(look.features, alpha)
        state["pointer"] = look.guess.pointer
        state["good"] = np.append(before["good"], step.number)[-_POINTERS:]
    return Sighting(look.window, look.guess.logits, state)


def _find(network: Network, step: Step) -> Look:
    """Looks where the object should be, and further if it is not there or not all there."""
    before, key, bounds = step.previous.state, step.earlier(0).state, step.view.bounds
    good = [step.earlier(number).state for number in before["good"][::-1].tolist()]
    memories = [(age, good[age - 1]["memory"]) for age in _MEMORY_AGES if age <= len(good)]
    pointers = [(age, state["pointer"]) for age, state in enumerate(good, 1)]
    memories.append((0, key["memory"]))
    pointers.append((min(step.number, _POINTERS), key["pointer"]))

    def look(window: Region, least_quality: float = 0) -> Look:
        features = network.see(step.view.picture(window, SQUARE))
        guess = max(network.find(features, memories, pointers), key=_quality)
        believed = guess.present and guess.quality >= least_quality
        extent = Sighting(window, guess.logits).extent() if believed else EMPTY
        return Look(window, features, guess, extent)

    size = before["size"] + 2 * np.abs(before["velocity"])
    window = window_at(before["centre"] + before["velocity"], size, bounds)
    near = look(window, 0 if step.previous.extent() else _GOOD)
    if window == bounds:
        return near
    if near.extent:
        cut_off = near.extent.grown(1) & bounds != near.extent.grown(1) & window
        return look(window_at(centre_of(near.extent), 1.5 * size, bounds)) if cut_off else near
    if not (far := look(bounds, _GOOD)).extent:
        return far
    size = np.maximum(room(far.extent, bounds), before["size"])
    return look(window_at(centre_of(far.extent), size, bounds), _GOOD)
