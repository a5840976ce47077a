"""Which runtime runs the networks on a GPU. Choosing never imports torch, which is slow."""

import runpy
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from cleanplate.engine.errors import WorkerError
from cleanplate.engine.inference.tensorrt.library import NoTensorRT, library

NO_CUDA_IN_TORCH = "the installed torch is built without CUDA"


class NoRuntime(WorkerError):
    """The runtime that was asked for cannot use this GPU."""


@dataclass(frozen=True)
class Choice:
    runtime: str
    """`torch`, `tensorrt`, or `cpu` for torch on the CPU."""
    label: str
    """For the user and for cache keys."""


def choose_runtime(asked: str, gpu_capability: int, may_use_cpu: bool) -> Choice:
    """Depends only on what is installed and on the kind of GPU."""
    if asked != "torch":
        try:
            found = library()
            if asked == "tensorrt" or found.supports(gpu_capability):
                return Choice("tensorrt", found.label)
        except NoTensorRT as lack:
            if asked == "tensorrt":
                raise NoRuntime(str(lack)) from None
    if not torch_has_cuda():
        if asked == "torch":
            raise NoRuntime(NO_CUDA_IN_TORCH)
        if may_use_cpu:
            return Choice("cpu", f"networks on the CPU, as {NO_CUDA_IN_TORCH}")
    return Choice("torch", "torch")


def torch_has_cuda() -> bool:
    spec = find_spec("torch")
    assert spec and spec.origin
    return runpy.run_path(str(Path(spec.origin).with_name("version.py")))["cuda"] is not None


def capability(index: int) -> int:
    """A GPU's compute capability: 89 for 8.9."""
    import cupy

    return int(cupy.cuda.Device(index).compute_capability)
