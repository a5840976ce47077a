import numpy as np
import pytest

from support.files import pixels_of, same_bits
from support.learned import composited, decibels, motion_graph, panning_shot, untrained_weights


def inpainting(folder, after_propagate=False, **parameters):
    graph, inputs = motion_graph(folder)
    if after_propagate:
        inputs["fill"] = graph.add("carried", "Propagate", inputs)
    graph.add("fill", "VRNInpaint", inputs, **parameters)
    return graph


def test_it_fills_the_hole_and_touches_nothing_else(tmp_path):
    truth, hole = panning_shot(tmp_path)
    result = composited(inpainting(tmp_path), "fill", 4)
    assert decibels(result[hole], truth[4][hole]) > 27
    assert same_bits(result[~hole], truth[4][~hole])


@pytest.mark.parametrize("after_propagate", [False, True])
def test_neither_what_is_hidden_nor_the_threads_change_a_bit(tmp_path, after_propagate):
    results = []
    for under, threads in ((50, 1), (np.nan, 3)):
        panning_shot(folder := tmp_path / str(threads), under, speed=1, frames=5)
        results.append(composited(inpainting(folder, after_propagate), "fill", 2, threads=threads))
    assert np.isfinite(results[0]).all()
    assert same_bits(*results)


def test_the_fill_scales_with_the_exposure(tmp_path):
    results = []
    for gain in (1, 64):
        panning_shot(folder := tmp_path / str(gain), speed=0, frames=1, gain=gain)
        results.append(composited(inpainting(folder), "fill", 0) / gain)
    np.testing.assert_allclose(*results, atol=2e-3)


def test_given_a_fill_it_repaints_only_what_was_never_seen(tmp_path):
    panning_shot(tmp_path, speed=2, frames=4)
    with inpainting(tmp_path, after_propagate=True).open() as session:
        before, after = session.pull("carried", 0), session.pull("fill", 0)
    changed = (before.colour != after.colour).any(axis=2)
    seen, unseen = before.unseen < 0.05, before.unseen > 0.9
    assert seen.any() and not changed[seen].any()
    assert unseen.any() and changed[unseen].all()


def test_the_weights_and_the_non_local_block_take_part(tmp_path):
    panning_shot(tmp_path, frames=3)
    paper = untrained_weights(tmp_path / "paper.safetensors", "inpaint", "paper")
    choices = ({}, {"non_local": False}, {"weights": paper})
    results = {composited(inpainting(tmp_path, **c), "fill", 1).tobytes() for c in choices}
    assert len(results) == 3


def test_remove_offers_it_as_a_method(tmp_path, cleanplate):
    truth, hole = panning_shot(tmp_path)
    words = ["remove", tmp_path / "plate.#.exr", "--mask", tmp_path / "mask.exr", "--method", "vrn"]
    assert cleanplate(*words, "--output", tmp_path / "out.#.exr", "--frames", 4)[0] == 0
    assert decibels(pixels_of(tmp_path / "out.4.exr")[hole], truth[4][hole]) > 25
    cleanplate(*words, "--output", tmp_path / "out.#.exr", "--save-graph", tmp_path / "graph.yaml")
    assert "VRNInpaint" in (tmp_path / "graph.yaml").read_text()
    code, _, error = cleanplate(*words, "--output", tmp_path / "out.#.exr", "--reach", 3)
    assert (code, "reach" in error) == (2, True)
