"""Skipped where there is no GPU, or the runtime cannot use it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import numpy as np
import pytest
import torch

from cleanplate.api import CleanplateError, declared_models
from cleanplate.engine.devices.choice import NoDevice, choose
from cleanplate.engine.schedule.settings import LEAST_VIDEO_MEMORY, Settings
from cleanplate.kernels import arrays

MODELS = declared_models()
pytestmark = pytest.mark.parametrize("runtime", ["torch", "tensorrt"])


@contextmanager
def workers(runtime, **settings):
    try:
        device, _ = choose(Settings(device="cuda", runtime=runtime, **settings))
    except NoDevice as lack:
        pytest.skip(str(lack))
    with closing(device), ThreadPoolExecutor(4, initializer=device.enter) as pool:
        yield pool


@pytest.mark.parametrize("name", MODELS)
def test_it_matches_the_cpu_and_repeats_from_any_thread_on_either_kind_of_array(runtime, name):
    model = MODELS[name]

    def on_cupys_arrays(inputs):
        result = model.run(*map(arrays.upload, inputs))
        assert arrays.on_gpu(result)
        return arrays.download(result)

    with workers(runtime) as pool:
        examples = [model.example(135, 240), model.example(64, 128)] * 2
        results = list(pool.map(lambda inputs: model.run(*inputs), examples))
        for inputs, found in zip(examples, results, strict=True):
            assert isinstance(found, np.ndarray)
            np.testing.assert_allclose(found, model.run(*inputs), atol=model.tolerance, rtol=0)
            np.testing.assert_array_equal(pool.submit(on_cupys_arrays, inputs).result(), found)


def test_a_small_budget_shrinks_tiles_and_refuses_a_crop(runtime):
    upscaler, inpainter = MODELS["upscale2"], MODELS["inpaint"]
    with workers(runtime, video_memory=LEAST_VIDEO_MEMORY) as pool:
        inputs = upscaler.example(270, 480)
        found = pool.submit(upscaler.run, *inputs).result()
        np.testing.assert_allclose(found, upscaler.run(*inputs), atol=upscaler.tolerance, rtol=0)
        with pytest.raises(CleanplateError, match="--video-memory"):
            pool.submit(inpainter.run, *inpainter.example(270, 480)).result()


def test_the_callers_torch_is_left_as_it_was(runtime):
    def state():
        cudnn = torch.backends.cudnn
        flags = cudnn.allow_tf32, cudnn.benchmark, cudnn.deterministic, torch.get_num_threads()
        return flags, next(MODELS["polish"].load().parameters()).device

    with workers(runtime) as pool:
        before = state()
        pool.submit(MODELS["polish"].run, *MODELS["polish"].example(32, 32)).result()
        assert state() == before
