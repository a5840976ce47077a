"""The networks of one render on a GPU, whichever runtime runs them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import TYPE_CHECKING, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from cleanplate.engine.devices.device import Device, current
from cleanplate.engine.inference.model import LocalModel, Model, Shape, padded
from cleanplate.engine.media.depth import Floats
from cleanplate.kernels import arrays

if TYPE_CHECKING:
    from cleanplate.kernels.targets.gpu import Gpu


class Runtime(Protocol):
    def run(self, model: Model, inputs: Sequence[Floats]) -> Floats:
        """On CuPy arrays that are padded and contiguous. Only queues the work on the stream."""


class Networks:
    """They take turns on a thread of their own.

    So the budget need hold only one network's features, and cuDNN and cuBLAS, which keep plans and
    workspaces for each thread that calls them, keep one set.
    """

    def __init__(self, gpu: Gpu, device: Device) -> None:
        from cleanplate.engine.inference.budget import Budget

        self._budget = Budget(device.video_memory)
        self._thread = ThreadPoolExecutor(1, "cleanplate networks", _start, (gpu,))
        self._runtime = self._call(lambda: _runtime(gpu, device, self._budget.allowance))

    def tile(self, model: LocalModel, shape: Shape) -> int:
        return self._call(lambda: self._budget.tile(model, shape))

    def run(self, model: Model, inputs: Sequence[Floats]) -> Floats:
        def work() -> Floats:
            self._budget.check(model, [planes.shape for planes in inputs])
            try:
                result = self._runtime.run(model, [_ready(model, planes) for planes in inputs])
                return result if arrays.on_gpu(inputs[0]) else _downloaded(result)
            except MemoryError as error:
                raise self._budget.exhausted(inputs[0].shape) from error

        return self._call(work)

    def _call[T](self, work: Callable[[], T]) -> T:
        return self._thread.submit(work).result()


_networks: WeakKeyDictionary[Device, Networks] = WeakKeyDictionary()
"""They hold no reference to their device, so they and their thread end with it."""
_starting = Lock()


def networks_on_gpu() -> Networks | None:
    """Those of the calling thread's device, or None if networks run on the CPU there."""
    device = current()
    if not device.gpu or device.runtime == "cpu":
        return None
    with _starting:
        if device not in _networks:
            _networks[device] = Networks(device.gpu, device)
        return _networks[device]


def _start(gpu: Gpu) -> None:
    from cleanplate.engine.inference.torch_cpu import keep_this_thread_serial

    keep_this_thread_serial()  # It traces and measures models on the CPU.
    arrays.use(gpu)


def _runtime(gpu: Gpu, device: Device, allowance: int) -> Runtime:
    """Each is imported only if it is chosen, since TensorRT's needs an extra."""
    if device.runtime == "tensorrt":
        from cleanplate.engine.inference.tensorrt.execution import TensorRT

        return TensorRT(gpu, device.cache_folder)
    from cleanplate.engine.inference.torch_cuda import TorchCuda

    return TorchCuda(gpu, allowance)


def _ready(model: Model, planes: Floats) -> Floats:
    planes = arrays.upload(planes)
    if any(length % model.size_multiple for length in planes.shape[-2:]):
        planes = padded(model, planes)
    return planes.astype(np.float32, order="C", copy=False)


def _downloaded(result: Floats) -> Floats:
    """With its axes in the order in memory that the model gave them, as on the CPU."""
    order = sorted(range(result.ndim), key=lambda axis: -result.strides[axis])
    return arrays.download(result.transpose(order)).transpose(np.argsort(order))
