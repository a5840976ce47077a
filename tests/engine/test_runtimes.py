import sys

import pytest
import torch

from cleanplate.api import CleanplateError
from cleanplate.engine.devices.device import Device
from cleanplate.engine.inference import runtimes
from cleanplate.engine.inference.gpu import _runtime
from cleanplate.engine.inference.runtimes import NoRuntime, choose_runtime, torch_has_cuda
from cleanplate.engine.inference.tensorrt.library import library

ADA, HOPPER = 89, 90


@pytest.fixture
def installed(monkeypatch):
    """Hides the modules given, as on a machine that lacks them."""

    def install(*, without=(), cuda=True):
        for name in ("tensorrt", *without):
            monkeypatch.setitem(sys.modules, name, None)
        monkeypatch.setattr(runtimes, "torch_has_cuda", lambda: cuda)
        library.cache_clear()

    yield install
    library.cache_clear()


def test_torchs_build_is_known_without_importing_it():
    assert torch_has_cuda() == (torch.version.cuda is not None)


def test_auto_is_tensorrt_on_the_gpus_that_it_lists_and_names_its_release(installed):
    rtx = pytest.importorskip("tensorrt_rtx")
    installed()
    choice = choose_runtime("auto", ADA, True)
    assert (choice.runtime, choice.label) == ("tensorrt", f"tensorrt_rtx {rtx.__version__}")
    assert choose_runtime("auto", HOPPER, True).runtime == "torch"
    assert choose_runtime("tensorrt", HOPPER, True).runtime == "tensorrt"
    assert choose_runtime("torch", ADA, True).runtime == "torch"


@pytest.mark.parametrize("missing", ["tensorrt_rtx", "onnx"])
def test_without_the_extra_auto_is_torch_and_tensorrt_is_refused(installed, missing):
    installed(without=[missing])
    assert choose_runtime("auto", ADA, True).runtime == "torch"
    with pytest.raises(NoRuntime, match="not installed; it comes with the extra tensorrt"):
        choose_runtime("tensorrt", ADA, True)


def test_networks_move_to_the_cpu_only_if_no_device_was_asked_for_and_it_is_said(installed):
    installed(without=["tensorrt_rtx"], cuda=False)
    choice = choose_runtime("auto", ADA, may_use_cpu=True)
    assert choice.runtime == "cpu"
    assert "without CUDA" in choice.label
    assert choose_runtime("auto", ADA, may_use_cpu=False).runtime == "torch"
    with pytest.raises(NoRuntime, match="without CUDA"):
        choose_runtime("torch", ADA, True)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a torch that has no GPU")
def test_the_torch_runtime_needs_no_onnx_and_says_when_it_cannot_reach_the_gpu(
    installed, monkeypatch
):
    installed(without=["onnx"])
    for name in ("execution", "export"):
        monkeypatch.delitem(sys.modules, f"cleanplate.engine.inference.tensorrt.{name}", False)
    with pytest.raises(CleanplateError, match=r"cannot use the GPU.*--device cpu"):
        _runtime(None, Device(runtime="torch"), 0)
