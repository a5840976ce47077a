"""One step of the method: carry the mask, re-fit it, and search if that has gone wrong."""

from collections.abc import Mapping

import cv2
import numpy as np

from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.region import Region
from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.mask_tracker.flow.carrying import carry, grounded, motion_odds
from cleanplate.nodes.mask_tracker.flow.colours import census, colour_bins, likeness, odds, palette
from cleanplate.nodes.mask_tracker.flow.search import Search, portrait
from cleanplate.nodes.mask_tracker.guided import GuidedFilter
from cleanplate.nodes.mask_tracker.method import Step
from cleanplate.nodes.mask_tracker.motion import LEAST_SIDE, jump
from cleanplate.nodes.mask_tracker.sighting import SURE, Sighting, likely, logits_of
from cleanplate.nodes.mask_tracker.view import (
    View,
    centre_of,
    moved_to,
    resized,
    size_of,
    window_at,
)

State = Mapping[str, np.ndarray]

_SIDE = 200
"""Of the picture that the window is reduced to, were it square."""
_LEARNING = 0.15
"""The share of the colour model that each frame replaces."""
_KEY_SHARE = 0.5
"""Of the colour model. It stops drift."""
_DOUBTED = 0.8
"""The likeness to the object's palette below which a better candidate is looked for."""
_FOUND, _LOST = 0.7, 0.5
"""The likeness that a candidate needs, and that below which the track gives up."""


def from_mask(view: View, mask: Matte) -> Sighting:
    extent = mask.region & view.bounds
    window = window_at(centre_of(extent), _room(extent, view.bounds), view.bounds)
    shape = _grid(window)
    picture, alpha = view.picture(window, shape), resized(mask.over(window), shape)
    bins = colour_bins(picture)
    pixels, size = portrait(picture, alpha, window)
    state = {
        "census": census(bins, alpha, 1 - alpha),
        "palette": palette(bins, alpha),
        "portrait": pixels,
        "portrait_size": size,
        "area": np.array(mask.alpha.sum()),
        "centre": centre_of(extent),
        "size": size_of(window),
        "velocity": np.zeros(2),
    }
    return Sighting(window, logits_of(alpha), state)


def follow(step: Step) -> Sighting:
    before, key = step.previous.state, step.earlier(0).state
    seen, alike = _carried(step, key) if step.previous.extent() else (None, 0.0)
    if seen and alike > _DOUBTED and _area(seen) > 0.6 * before["area"]:
        return seen
    search = Search(step.view, float(before["area"]))
    portraits = [(state["portrait"], state["portrait_size"]) for state in (before, key)]
    score, candidate = search.best(portraits, before["palette"], before.get("scene"))
    if score > max(_FOUND, alike + 0.05) and (found := _placed(step.view, candidate, before, key)):
        return found
    if seen and alike > _LOST:
        return seen
    return Sighting(state={"scene": search.scene, **before})


def _carried(step: Step, key: State) -> tuple[Sighting | None, float]:
    before, bounds = step.previous.state, step.view.bounds
    old = window_at(before["centre"], before["size"], bounds)
    window = window_at(before["centre"] + before["velocity"], before["size"], bounds)
    shape = _grid(window)
    picture = step.view.picture(window, shape)
    alpha = likely(moved_to(step.previous.logits, step.previous.window, old, shape, -SURE))
    then = step.previous_view.picture(old, shape)
    if (missed := jump(alpha, then, picture)).any():
        window = window_at(centre_of(window) + missed * size_of(window), before["size"], bounds)
        picture = step.view.picture(window, shape)
    carried = carry(alpha, then, picture)

    bins = colour_bins(picture)
    colour = _colour_odds(bins, before, key)
    background = grounded(carried, likely(colour))
    motion = np.clip(motion_odds(carried, carried.alpha * (1 - background)), -2.5, 2.5)
    # The sum of the evidence, in logits. Motion counts only as far as it can be trusted.
    evidence = (
        colour
        + 2 * (2 * carried.alpha - 1) * (0.3 + carried.trust)
        + 0.35 * motion * (1 + carried.trust)
        - 1.5 * background
        - 0.12 * carried.away
    )
    logits = _fitted(picture, evidence, carried.alpha)
    if not (logits > 0).any():
        return None, 0
    slip = np.median(carried.back[logits > 0], axis=0) * size_of(window) / shape[::-1]
    velocity = centre_of(window) - centre_of(old) - slip
    return _learnt(
        Sighting(window, logits), picture, bins, 1 - background, velocity, before, bounds
    )


def _placed(view: View, candidate: Sighting, before: State, key: State) -> Sighting | None:
    """Fits a candidate from the search to the picture."""
    if not (extent := candidate.extent()):
        return None
    size = np.maximum(_room(extent, view.bounds), 1.5 * before["portrait_size"])
    window = window_at(centre_of(extent), size, view.bounds)
    picture = view.picture(window, shape := _grid(window))
    alpha = likely(moved_to(candidate.logits, candidate.window, window, shape, -SURE))
    bins = colour_bins(picture)
    logits = _fitted(picture, _colour_odds(bins, before, key) + 4 * alpha - 2, alpha)
    if not (logits > 0).any():
        return None
    seen = Sighting(window, logits)
    return _learnt(seen, picture, bins, alpha, np.zeros(2), before, view.bounds)[0]


def _colour_odds(bins: np.ndarray, before: State, key: State) -> Floats:
    counts = before["census"] * (1 - _KEY_SHARE) + key["census"] * _KEY_SHARE
    return np.clip(odds(counts.astype(np.float32), bins), -3, 3)


def _fitted(picture: Floats, evidence: Floats, expected: Floats) -> Floats:
    """Logits that follow the picture's edges, without islands where none were expected."""
    logits = 2 * GuidedFilter(picture, 3, 2e-3)(np.clip(evidence, -6, 6))
    count, islands = cv2.connectedComponents((logits > 0).view(np.uint8))
    labels = np.asarray(islands, np.intp)
    shared = np.bincount(labels[expected > 0.5], minlength=count)
    stray = (shared < 0.2 * np.bincount(labels.ravel(), minlength=count))[labels] & (labels > 0)
    return np.where(stray, -logits, logits)


def _learnt(
    seen: Sighting,
    picture: Floats,
    bins: np.ndarray,
    credible: Floats,
    velocity: np.ndarray,
    before: State,
    bounds: Region,
) -> tuple[Sighting, float]:
    """The sighting with its state, and how like the object it is."""
    sure = np.tanh(seen.logits / 2)
    inside, outside = np.maximum(sure, 0), np.maximum(-sure, 0)
    colours, area = palette(bins, inside), _area(seen)
    alike = likeness(colours, before["palette"])
    state = {name: value for name, value in before.items() if name != "scene"} | {
        "centre": centre_of(seen.extent()),
        "size": np.maximum(_room(seen.extent(), bounds), 0.95 * before["size"]),
        "velocity": velocity,
        "area": np.array(before["area"] + (area - before["area"]) * 0.1),
    }
    fresh = census(bins, inside * credible, outside)
    state["census"] = before["census"] + _LEARNING * (fresh - before["census"])
    if alike > _DOUBTED:
        state["palette"] = before["palette"] + _LEARNING / 3 * (colours - before["palette"])
        if area > 0.9 * before["area"]:
            state["portrait"], state["portrait_size"] = portrait(picture, inside, seen.window)
    return Sighting(seen.window, seen.logits, state), alike


def _area(seen: Sighting) -> float:
    return np.count_nonzero(seen.logits > 0) * seen.cell**2


def _room(extent: Region, bounds: Region) -> np.ndarray:
    """The size of a window for an object, with enough background to learn from."""
    size = size_of(extent)
    return np.asarray(np.maximum(size + 0.6 * np.sqrt(size.prod()), min(bounds.shape) / 5))


def _grid(window: Region) -> tuple[int, ...]:
    scale = min(_SIDE / np.sqrt(size_of(window).prod()), 1.5)
    return tuple(max(LEAST_SIDE, round(side * scale)) for side in window.shape)
