import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional

from cleanplate.api import Graph
from cleanplate.engine.inference.runner import run, run_tiled
from cleanplate.kernels.curve import encode
from cleanplate.networks.catalogue import shipped
from cleanplate.nodes.trained import trained

from support.files import save
from support.learned import collage


class Blocky:
    """Depends on its own grid, and on pixels up to its margin away."""

    size_multiple, padding, scale, margin, allows_bfloat16 = 4, "edge", 2, 4, False

    def __call__(self, planes):
        blocks = functional.avg_pool2d(functional.avg_pool2d(planes, 4), 3, 1, 1)
        return functional.interpolate(blocks, scale_factor=8)


@settings(max_examples=25)
@given(st.integers(1, 50), st.integers(1, 50), st.integers(4, 30))
def test_tiles_give_what_the_whole_picture_gives(height, width, tile):
    planes = np.random.default_rng(0).random((2, height, width), np.float32)
    out = np.full((2, 2 * height, 2 * width), np.nan, np.float32)
    run_tiled(Blocky(), planes, out, tile)
    np.testing.assert_array_equal(out, run(Blocky(), planes)[:, : 2 * height, : 2 * width])


def test_the_shipped_upscalers_margin_hides_the_seams():
    model, planes = trained("upscale4", None), encode(collage(64, 96), 0.2).transpose(2, 0, 1)
    out = np.empty((3, 256, 384), np.float32)
    run_tiled(model, planes, out, tile=32)
    assert np.abs(out - run(model, planes)).max() < 0.5 / 255


def in_a_new_thread(action, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(action, *arguments).result()


def test_a_model_runs_on_one_thread_and_the_callers_torch_is_left_as_it_was(tmp_path):
    class Counting(Blocky):
        def __call__(self, planes):
            return torch.tensor([[torch.get_num_threads()]])

    save(tmp_path / "small.exr", collage(16, 16), "RGB")
    not_yet_loaded = shutil.copy(shipped("upscale4"), tmp_path / "copy.safetensors")
    graph = Graph()
    source = graph.add("small", "Reader", path=tmp_path / "small.exr")
    graph.add("large", "VRNUpscale", {"source": source}, scale=4, weights=not_yet_loaded)
    threads, random_state = torch.get_num_threads(), torch.get_rng_state()
    torch.set_num_threads(3)
    try:
        graph.pull("large")
        assert in_a_new_thread(run, Counting(), np.zeros((1, 4, 4), np.float32)) == [1]
        assert torch.get_num_threads() == in_a_new_thread(torch.get_num_threads) == 3
        assert torch.get_rng_state().equal(random_state)
    finally:
        torch.set_num_threads(threads)
