from dataclasses import replace

import cv2
import numpy as np
import pytest

from cleanplate.api import Input, Node
from cleanplate.engine.values.types import FILL

from support.shots import Shot, decibels, disc, pan, texture, view

SIZE = (200, 320)
HOLE = disc(160, 100, 44, SIZE)
INSIDE, OUTSIDE = disc(160, 100, 38, SIZE) > 0, disc(160, 100, 50, SIZE) == 0
STRENGTH = np.array([0.006, 0.004, 0.011])


def grainy(tmp_path, speed, size=0.0, shared=0.0, count=9):
    """A soft scene, and the same with grain that grows with brightness."""
    random, scene = np.random.default_rng(1), texture(finest=12)
    clean, frames = [view(scene, speed * t, 0.0, SIZE) for t in range(count)], []
    for frame in clean:
        noise = random.standard_normal((*SIZE, 3)) + shared * random.standard_normal((*SIZE, 1))
        noise = cv2.GaussianBlur(noise, (0, 0), size) if size else noise
        frames.append(frame + STRENGTH * (frame / 0.18) ** 0.8 * noise / noise.std())
    return Shot(tmp_path, frames, HOLE)


def grain_of(frame):
    base = cv2.GaussianBlur(frame, (0, 0), 2.5)
    return (frame - base) / base**0.8


def correlation(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


@pytest.mark.parametrize("speed", [0.0, 23.4], ids=["never seen", "seen"])
@pytest.mark.parametrize(("size", "shared"), [(0.0, 0.0), (0.8, 1.0)], ids=["fine", "coarse"])
def test_grain_inside_is_like_grain_outside(tmp_path, speed, size, shared):
    grain = grain_of(grainy(tmp_path, speed, size, shared).clean()[4])
    assert grain[INSIDE].std(axis=0) == pytest.approx(grain[OUTSIDE].std(axis=0), rel=0.15)
    for other in (np.roll(grain, 1, axis=1), np.roll(grain, 1, axis=2)):
        inside, outside = (correlation(grain[where], other[where]) for where in (INSIDE, OUTSIDE))
        assert inside == pytest.approx(outside, abs=0.12)


def test_grain_does_not_freeze_on_a_locked_off_shot(tmp_path):
    shot = grainy(tmp_path, 0.0, count=4)
    frozen, alive = ([grain_of(f)[INSIDE] for f in shot.clean(regrain=on)] for on in (False, True))
    assert correlation(frozen[1], frozen[2]) > 0.8
    assert correlation(alive[1], alive[2]) < 0.25


def test_fine_texture_is_not_taken_for_grain(tmp_path):
    scene = texture(finest=0.7)
    shot = Shot(tmp_path, [view(scene, 6 * t) for t in range(11)], disc())
    assert decibels(shot.clean()[5], shot.truth[5], disc()) > 40


def test_an_empty_matte_changes_nothing(tmp_path):
    shot = Shot(tmp_path, pan(2), disc() * 0)
    assert np.array_equal(shot.clean(), shot.frames)


def test_a_plugins_fill_with_a_region_and_no_alpha_passes_through(tmp_path):
    class Withdrawn(Node):
        inputs = {"fill": Input(FILL, "A fill.")}
        outputs = {"fill": FILL}

        def render(self, ctx):
            fill = ctx.fetch("fill")
            return replace(fill, alpha=0 * fill.alpha)

    graph = Shot(tmp_path, pan(2), disc()).graph()
    graph.add("none", Withdrawn, {"fill": "fill"})
    graph.add("again", "Regrain", {"source": "plate", "mask": "mask", "fill": "none"})
    assert not graph.pull("again").alpha.any()
