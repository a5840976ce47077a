"""All that can be checked of the TensorRT runtime without a GPU, against the real libraries."""

from functools import cache

import numpy as np
import onnxruntime
import pytest
import torch

from cleanplate.api import declared_models
from cleanplate.engine.inference.tensorrt.building import Profile, build
from cleanplate.engine.inference.tensorrt.export import export, input_name
from cleanplate.engine.inference.tensorrt.library import Library

MODELS = declared_models()


@pytest.fixture(scope="module")
def rtx():
    return Library(pytest.importorskip("tensorrt_rtx"))


def shapes_of(name, height=64, width=64):
    return [planes.shape for planes in MODELS[name].example(height, width)]


@cache
def exported(name, bfloat16):
    return export(MODELS[name].load(), shapes_of(name), bfloat16)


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
        found = under_onnxruntime(exported(name, False), inputs)
        np.testing.assert_allclose(found, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", MODELS)
def test_tensorrt_builds_an_engine_at_the_precision_that_a_gpu_gets(name, rtx):
    model = MODELS[name].load()
    profile = Profile.holding(shapes_of(name, 540, 960), model.size_multiple)
    plan = build(rtx, exported(name, model.bfloat16), profile, 89)
    assert len(plan) > 2 * sum(weights.numel() for weights in model.parameters())
