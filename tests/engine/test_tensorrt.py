"""All that can be checked of the TensorRT runtime without a GPU, against the real libraries."""

from copy import deepcopy
from functools import cache

import numpy as np
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cleanplate.api import CleanplateError, declared_models
from cleanplate.engine.inference.model import gpu_precision
from cleanplate.engine.inference.tensorrt.building import Profile, build
from cleanplate.engine.inference.tensorrt.cache import engine_key
from cleanplate.engine.inference.tensorrt.export import export, input_name
from cleanplate.engine.inference.tensorrt.library import Library

MODELS = declared_models()


@pytest.fixture(scope="module")
def rtx():
    return Library(pytest.importorskip("tensorrt_rtx"))


def shapes_of(name, height=64, width=64):
    return [planes.shape for planes in MODELS[name].example(height, width)]


@cache
def exported(name, precision):
    return export(MODELS[name].load(), shapes_of(name), precision)


def under_onnxruntime(onnx, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    feed = {input_name(index): planes[None] for index, planes in enumerate(inputs)}
    return onnxruntime.InferenceSession(onnx, options).run(None, feed)[0][0]


@pytest.mark.parametrize("name", MODELS)
def test_the_export_matches_torch_at_two_sizes_that_it_was_not_traced_at(name):
    model = MODELS[name].load()
    for multiples in ((1, 1), (5, 3)):
        inputs = MODELS[name].example(*(n * model.size_multiple for n in multiples))
        expected = model(*(torch.from_numpy(planes)[None] for planes in inputs))[0].numpy()
        found = under_onnxruntime(exported(name, "float32"), inputs)
        np.testing.assert_allclose(found, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"upscale2"}))  # 4x has the same layers.
def test_tensorrt_builds_an_engine_at_the_precision_that_a_gpu_gets(name, rtx):
    model = MODELS[name].load()
    profile = Profile.holding(shapes_of(name, 540, 960), model.size_multiple)
    plan = build(rtx, exported(name, gpu_precision(model, 89)), profile, 89)
    assert len(plan) > 2 * sum(weights.numel() for weights in model.parameters())


@pytest.mark.parametrize("name", ["polish", "inpaint"])
def test_a_float16_export_holds_its_accuracy_beside_a_highlight(name):
    model, (planes,) = MODELS[name].load(), MODELS[name].example(64, 96)
    assert gpu_precision(model, 75) == "float16"
    for highlight in (1, 1e6):
        planes.reshape(-1, 64, 96)[:3, :8, :8] *= highlight
        expected = model(torch.from_numpy(planes)[None])[0].numpy()
        error = np.abs(under_onnxruntime(exported(name, "float16"), [planes]) - expected)
        assert 0 < error.max() < MODELS[name].tolerance * max(np.abs(expected).max(), 1)


def test_tensorrts_own_reason_reaches_the_user(rtx):
    with pytest.raises(CleanplateError, match=r"could not read the network: .*ONNX.*--runtime"):
        build(rtx, b"no network", Profile(((3,),), 8, 256), 89)


def test_a_network_that_cannot_be_exported_is_a_clear_error():
    class Spectral:
        size_multiple = 1

        def __call__(self, planes):
            return torch.fft.fft2(planes).real

    with pytest.raises(CleanplateError, match=r"cannot be exported.*fft.*--runtime torch"):
        export(Spectral(), [(3, 8, 8)])


@given(st.integers(1, 600), st.integers(1, 600), st.sampled_from([1, 8, 24, 64]))
def test_a_profile_holds_its_size_and_stays_on_the_models_grid(rows, columns, multiple):
    shape = (3, rows * multiple, columns * multiple)
    least, usual, greatest = np.array(Profile.holding([shape], multiple).shapes(0))
    for inside in (usual, (1, *shape)):
        assert (least <= inside).all()
        assert (inside <= greatest).all()
    assert not np.any([sizes[-2:] % multiple for sizes in (least, usual, greatest)])
    assert greatest[-1] < max(2 * max(shape), 256) + multiple


def test_the_engine_key_moves_with_weights_shapes_precision_version_and_gpu_alone():
    model, shapes = MODELS["polish"].load(), shapes_of("polish")
    retrained = deepcopy(model)
    next(retrained.parameters())[0, 0, 0, 0] += 0.01

    def key(model=model, side=64, precision="float32", library="tensorrt 11.4", gpu="RTX 4090"):
        profile = Profile.holding([(*shapes[0][:-2], side, side)], model.size_multiple)
        return engine_key(export(model, shapes, precision), profile, library, gpu)

    random_state = torch.get_rng_state()
    keys = [key(), key(retrained), key(side=512), key(precision="float16")]
    keys += [key(library="tensorrt 11.3"), key(gpu="RTX 5090")]
    assert len(set(keys)) == len(keys)
    assert key(deepcopy(model), side=128) == keys[0]
    assert torch.get_rng_state().equal(random_state)
    assert not model.training
