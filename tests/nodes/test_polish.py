from dataclasses import replace

import numpy as np
import pytest

from cleanplate.api import CleanplateError
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.values.types import FILL

from support.files import same_bits, save
from support.learned import composited, decibels, motion_graph, panning_shot


def polishing(folder, candidates=True, **parameters):
    graph, inputs = motion_graph(folder)
    fill = graph.add("carried", "Propagate", inputs, candidates=candidates)
    graph.add("fill", "Polish", {"fill": fill}, **parameters)
    return graph


class Paint(Node):
    """Claims that an artist painted the left half of the fill."""

    inputs = {"fill": Input(FILL, "A fill.")}
    outputs = {"fill": FILL}

    def render(self, ctx):
        confidence = np.zeros_like(ctx.fetch("fill").confidence)
        confidence[:, :8] = 1
        return replace(ctx.fetch("fill"), confidence=confidence)


def test_it_leaves_a_good_fill_good_and_touches_nothing_else(tmp_path):
    truth, hole = panning_shot(tmp_path)
    result = composited(polishing(tmp_path), "fill", 4)
    assert decibels(result[hole], truth[4][hole]) > 33
    assert same_bits(result[~hole], truth[4][~hole])


def test_neither_what_is_hidden_nor_the_threads_change_a_bit(tmp_path):
    results = []
    for under, threads in ((50, 1), (np.nan, 3)):
        panning_shot(folder := tmp_path / str(threads), under, speed=1, frames=5)
        results.append(composited(polishing(folder), "fill", 2, threads=threads))
    assert np.isfinite(results[0]).all()
    assert same_bits(*results)


def test_strength_scales_the_correction(tmp_path):
    panning_shot(tmp_path, speed=1, frames=3)
    plain = composited(polishing(tmp_path), "carried", 1)
    none, half, full = (
        np.abs(composited(polishing(tmp_path, strength=strength), "fill", 1) - plain).sum()
        for strength in (0, 0.5, 1)
    )
    assert none == 0 < full
    assert half == pytest.approx(full / 2, rel=0.1)


def test_an_artists_paint_is_not_corrected(tmp_path):
    panning_shot(tmp_path, speed=1, frames=3)
    graph = polishing(tmp_path)
    graph.add("polished", "Polish", {"fill": graph.add("paint", Paint, {"fill": "carried"})})
    changed = graph.pull("polished", 1).colour != graph.pull("carried", 1).colour
    assert changed[:, 8:].any() and not changed[:, :8].any()


def test_an_empty_mask_leaves_the_plate(tmp_path):
    panning_shot(tmp_path, under=2, frames=2)
    save(tmp_path / "mask.exr", np.zeros((75, 101), np.float16), "A")
    assert composited(polishing(tmp_path), "fill", 0).max() == 2


def test_it_says_how_to_get_the_candidates(tmp_path):
    panning_shot(tmp_path, frames=2)
    with pytest.raises(CleanplateError, match="set candidates: true on Propagate"):
        polishing(tmp_path, candidates=False).pull("fill")
