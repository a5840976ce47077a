"""The parts of the GPU's runner that need no GPU."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

from cleanplate.api import CleanplateError, declared_models
from cleanplate.engine.inference.budget import Budget, bytes_per_pixel
from cleanplate.engine.inference.runner import _cuts
from cleanplate.engine.inference.torch_cuda import ExactConvolutions
from cleanplate.engine.schedule.settings import LEAST_VIDEO_MEMORY
from cleanplate.networks.catalogue import MODELS as WEIGHTS_FILES

MODELS = declared_models()


def test_every_shipped_weights_file_is_declared_by_a_node():
    assert {name.partition(".")[0] for name in MODELS} >= set(WEIGHTS_FILES)


@pytest.mark.parametrize("name", MODELS)
def test_an_example_of_any_size_gives_a_result_well_above_its_tolerance(name):
    found = MODELS[name].run(*MODELS[name].example(45, 70))
    assert found.dtype == np.float32
    assert np.isfinite(found).all()
    assert found.std() > 2 * MODELS[name].tolerance


@pytest.mark.parametrize("name", ["upscale2", "inpaint"])
def test_exact_convolutions_change_no_sum_and_leave_tf32_to_none(name):
    asked = []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            if "conv" in function.__name__:
                asked.append((function.__name__, *args[-4:]))
            return function(*args, **kwargs or {})

    model = MODELS[name].load()
    inputs = [torch.from_numpy(planes)[None] for planes in MODELS[name].example(32, 64)]
    with torch.inference_mode():
        expected = model(*inputs)
        with Watch(), ExactConvolutions():
            assert model(*inputs).equal(expected)
    # Not timed, deterministic, through cuDNN, without TF32.
    assert set(asked) == {("_convolution.default", False, True, True, False)}


def test_the_measure_counts_the_tensors_that_are_alive_together():
    model = nn.Sequential(nn.Conv2d(3, 10, 1), nn.Conv2d(10, 20, 1), nn.Conv2d(20, 5, 1))
    model.size_multiple = 1
    assert bytes_per_pixel(model, [(3, 100, 100)]) == 4 * (3 + 10 + 20)


def test_tiles_shrink_with_the_budget_and_always_fit_it():
    model, tiles = MODELS["upscale4"].load(), []
    for video_memory in (80 << 30, 1 << 30, 256 << 20, LEAST_VIDEO_MEMORY):
        budget = Budget(video_memory)
        tiles.append(budget.tile(model, (3, 2160, 3840)))
        longest = max(end - start for start, end in _cuts(3841, tiles[-1], model.size_multiple))
        budget.check(model, [(3, *[longest + 2 * model.margin] * 2)])
    assert tiles[0] == 1024 - 2 * model.margin
    assert tiles == sorted(set(tiles), reverse=True)


def test_a_crop_that_cannot_fit_is_refused_with_a_budget_that_would_do():
    model, shapes = MODELS["inpaint"].load(), [(11, 4, 540, 960)]
    with pytest.raises(CleanplateError, match=r"960x540.*has 64M.*--video-memory") as refusal:
        Budget(64 << 20).check(model, shapes)
    enough = int(str(refusal.value).partition("budget of ")[2].partition("M")[0])
    Budget(enough << 20).check(model, shapes)
    with pytest.raises(CleanplateError):
        Budget(enough - 2 << 20).check(model, shapes)
