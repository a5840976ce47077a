"""Chooses, among the network's guesses, the whole object that a box or points mean."""

from dataclasses import replace
from itertools import product

import numpy as np

from cleanplate.engine.values.region import Region
from cleanplate.nodes.mask_tracker.method import Clicks
from cleanplate.nodes.mask_tracker.sam2.look import CELLS, SQUARE, Look, around
from cleanplate.nodes.mask_tracker.sam2.network import NO_CLICK, Features, Network
from cleanplate.nodes.mask_tracker.sighting import SURE, Sighting
from cleanplate.nodes.mask_tracker.view import View, moved_to, size_of

_CONFIDENT = 0.65
_PROBES = np.linspace(0.1, 0.9, 5)


def outline(network: Network, view: View, clicks: Clicks) -> Look:
    def best(extent: Region, asked: Clicks, expected: Region | None = None) -> Look:
        window = around(extent, view.bounds)
        looks = _guesses(network, network.see(view.picture(window, SQUARE)), window, asked)
        largest = max(map(_area, looks))
        return max(looks, key=lambda look: _merit(look, asked, asked.box or expected, largest))

    if not (box := clicks.box):  # Points alone do not say how large the object is.
        # Close up, the largest guess is often the whole window.
        rough = best(view.bounds, clicks).extent
        return best(clicks.extent() | rough, clicks, rough)
    look = best(clicks.extent(), clicks)
    if look.guess.quality < _CONFIDENT and (inner := _within(network, look, box)):
        tighter = replace(clicks, box=inner)
        look = max(look, best(tighter.extent(), tighter), key=lambda one: one.guess.quality)
    return look


def _guesses(network: Network, features: Features, window: Region, clicks: Clicks) -> list[Look]:
    marks = [(x, y, 1) for x, y in clicks.inside] + [(x, y, 0) for x, y in clicks.outside]
    if box := clicks.box:
        marks = [(box.left, box.top, 2), (box.right, box.bottom, 3), *marks]
    placed = [
        ((x - window.left) / window.width, (y - window.top) / window.height, label)
        for x, y, label in marks
        if window.left <= x <= window.right and window.top <= y <= window.bottom
    ]
    rough = None
    if prior := clicks.prior:
        rough = moved_to(prior.logits, prior.window, window, CELLS, -SURE)
    return [
        Look(window, features, guess, Sighting(window, guess.logits).extent())
        for guess in network.outline(features, placed or [NO_CLICK], rough)
    ]


def _merit(look: Look, clicks: Clicks, box: Region | None, largest: int) -> float:
    """The network often prefers a clean part, such as a shirt, to the whole."""
    seen = Sighting(look.window, look.guess.logits)
    obeyed = sum(map(seen.holds, clicks.inside)) - sum(map(seen.holds, clicks.outside))
    if box:
        whole = size_of(look.extent & box).prod() / size_of(look.extent | box).prod()
    else:
        whole = _area(look) / max(largest, 1)
    return float(2 * obeyed + whole + look.guess.quality / 2)


def _within(network: Network, look: Look, box: Region) -> Region | None:
    """Thin parts, such as ropes, can leave a box mostly empty. This finds the body in it."""
    allowed, none = box.grown(max(box.shape) // 20), np.zeros((0, 2))
    inside = []
    for shares in product(_PROBES, repeat=2):
        point = size_of(box) * shares + (box.left, box.top)
        guesses = _guesses(network, look.features, look.window, Clicks(None, point[None], none))
        if (whole := max(guesses, key=_area)).extent & allowed == whole.extent:
            inside.append(whole)
    return max(inside, key=lambda one: _area(one) * one.guess.quality).extent if inside else None


def _area(look: Look) -> int:
    return int(np.count_nonzero(look.guess.logits > 0))
