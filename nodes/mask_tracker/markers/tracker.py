"""Moves all the markers of a key on by a frame. Points are complex numbers, as in `matching`."""

import numpy as np

from cleanplate.kernels.threads import share
from cleanplate.nodes.mask_tracker.markers import matching
from cleanplate.nodes.mask_tracker.markers.glimpse import glimpse
from cleanplate.nodes.mask_tracker.method import Step
from cleanplate.nodes.mask_tracker.sighting import Sighting
from cleanplate.nodes.mask_tracker.view import View

_REACH = 12
"""How far from where it is expected a marker may be found, in its own radii."""
_FURTHEST = 1024
"""The same in pixels, which bounds the memory of a large marker's search."""
_INERTIA = 0.4
_ENOUGH = 4
"""Markers that show how their neighbours move better than the whole picture does."""


def start(view: View, centres: np.ndarray, radii: np.ndarray) -> Sighting:
    places = _complex(centres)
    discs = list(zip(places, radii, strict=True))
    state = {
        "portraits": np.array([matching.portrait(view, *disc) for disc in discs]),
        "latest": np.array([matching.appearance(view, *disc) for disc in discs], np.float16),
        "radii": radii,
        "centres": centres,
        "velocities": np.zeros_like(centres),
        "drifts": np.zeros_like(centres),
        "poses": _pairs(np.ones_like(places)),
        "slack": _REACH * radii,
        "matched": np.ones(len(radii), np.bool_),
        "showing": np.ones((len(radii), 2), np.bool_),
    }
    return Sighting(state=state)


def follow(step: Step) -> Sighting:
    key, before = step.earlier(0).state, step.previous.state
    places, velocities, drifts, poses = (
        _complex(before[name]) for name in ("centres", "velocities", "drifts", "poses")
    )
    latest = before["latest"].astype(np.float32)
    markers = [
        matching.Marker(*fields)
        for fields in zip(key["portraits"], latest, key["radii"], poses, velocities, strict=True)
    ]
    radii = before["radii"]
    camera = _complex(step.camera_motion(before["centres"]))
    guesses = places + np.stack([camera + drifts, velocities, camera])
    # Never halfway to another marker, so that no two can take the same place or each other's.
    spacing = np.abs(places[:, None] - places) + np.diag(np.full(len(places), np.inf))
    reach = np.minimum(0.45 * spacing.min(axis=1), _REACH * radii)

    middles = guesses.mean(axis=0)
    spans = np.minimum(np.abs(guesses - middles).max(axis=0), 2 * _REACH * radii) + reach
    peaks = _search(step.view, markers, middles, np.minimum(spans, _FURTHEST))

    # A grid that moves by its own spacing looks still, and the picture's motion may be that of an
    # occluder. So a sudden change of speed must explain clearly more of the markers.
    inertia = _INERTIA if step.number > 1 else _INERTIA / 6

    def cost(guess: np.ndarray) -> float:
        unexplained = np.fmin(np.abs(_nearest(peaks, guess) - guess) / reach, 1)
        jolt = np.minimum(np.abs(guess - places - velocities) / reach, 1)
        return float((unexplained + inertia * jolt).sum())

    guess = min(guesses, key=cost)
    found = _nearest(peaks, guess)
    steady = before["matched"] & (np.abs(found - guess) < reach)
    # With none in sight the guess has drifted, but all of them alike.
    drift = 0 if steady.any() else _agreed(found - guess, radii, reach)
    expected = _expected(places, guess + drift, found, steady, radii)
    # A marker that has kept with its neighbours is believed only where they say it is.
    free = steady & (before["slack"] >= reach)
    found = np.where(free, found, _nearest(peaks, expected))
    miss = np.abs(found - expected)
    matched = free | (miss < np.minimum(radii + before["slack"], reach))

    expected = _expected(places, guess + drift, found, steady & matched, radii)
    centres = np.where(matched, found, expected)
    velocities = np.where(before["matched"], centres, expected) - drift - places
    suggested = _poses(_complex(key["centres"]), centres)
    showing = np.ones((len(markers), 2), np.bool_)
    for index, marker in enumerate(markers):
        patch = matching.appearance(step.view, centres[index], radii[index])
        if matched[index]:
            latest[index] = patch
            poses[index] = matching.best_pose(patch, marker, suggested[index])
        else:
            showing[index] = glimpse(patch, marker.templates(), marker.latest)
    slack = np.where(matched, np.fmax(0.6 * before["slack"], 3 * miss), before["slack"] + radii / 2)
    state = {
        "latest": latest.astype(np.float16),
        "radii": key["radii"] * np.abs(poses),
        "centres": _pairs(centres),
        "velocities": _pairs(velocities),
        "drifts": _pairs(velocities - camera),
        "poses": _pairs(poses),
        "slack": np.minimum(slack, _REACH * radii),
        "matched": matched,
        "showing": showing,
    }
    return Sighting(state=state)


def _search(
    view: View, markers: list[matching.Marker], middles: np.ndarray, spans: np.ndarray
) -> list[np.ndarray]:
    """Each marker's peaks. Column by column, so that threads decode different strips of a file."""
    order = middles.real.argsort()
    peaks = share(lambda i: matching.peaks(view, markers[i], middles[i], spans[i]), order.tolist())
    return [peaks[place] for place in order.argsort()]


def _nearest(peaks: list[np.ndarray], points: np.ndarray) -> np.ndarray:
    """NaN for a marker without peaks."""
    return np.array(
        [
            own[np.abs(own - point).argmin()] if own.size else np.nan
            for own, point in zip(peaks, points, strict=True)
        ],
        complex,
    )


def _agreed(offsets: np.ndarray, radii: np.ndarray, reach: np.ndarray) -> complex:
    """The offset that several markers share, if any."""
    near = np.abs(offsets) < reach
    alike = (np.abs(offsets[:, None] - offsets) < 2 * radii) & near
    most = alike[alike.sum(axis=1).argmax()]
    return complex(offsets[most].mean()) if most.sum() >= 3 else 0


def _expected(
    places: np.ndarray, guess: np.ndarray, found: np.ndarray, known: np.ndarray, radii: np.ndarray
) -> np.ndarray:
    """Where each marker should be, going by the others that are known."""
    if known.sum() <= _ENOUGH:
        others = known & ~np.eye(len(known), dtype=np.bool_)
        errors = np.where(others, found - guess, 0).sum(axis=1)
        return np.asarray(guess + errors / np.maximum(others.sum(axis=1), 1))
    moves, offsets = (found - places)[known], places[known] - places[:, None]
    offsets /= np.abs(offsets).mean()
    terms = np.stack([np.ones(offsets.shape), offsets.real, offsets.imag], axis=1)
    nearness = (offsets != 0) / (np.abs(offsets) ** 2 + 0.05) ** 2
    trust = np.ones(len(moves))
    for _ in range(4):
        weighted = terms * (nearness * trust)[:, None]
        normal = weighted @ terms.swapaxes(1, 2)
        # Markers in one line say nothing of the slope across it.
        normal += 1e-4 * normal[:, :1, :1] * np.diag([0, 1, 1]) + 1e-9 * np.eye(3)
        fitted = np.linalg.solve(normal, (weighted @ moves)[..., None])[:, 0, 0]
        trust = 1 / (1 + (np.abs(fitted[known] - moves) / (radii[known] / 2)) ** 2) ** 2
    return np.asarray(places + fitted)


def _poses(keyed: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """How each marker's neighbourhood has turned and zoomed since the key. 0 if it is alone."""
    then, now = keyed - keyed[:, None], centres - centres[:, None]
    weights = 1 / (np.abs(then) ** 4 + 1)
    spread = (weights * np.abs(then) ** 2).sum(axis=1) + 1e-12
    return np.asarray((weights * now * then.conj()).sum(axis=1) / spread)


def _complex(pairs: np.ndarray) -> np.ndarray:
    return np.asarray(pairs[:, 0] + 1j * pairs[:, 1])


def _pairs(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points.real, points.imag])
