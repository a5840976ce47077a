"""Finds the GPUs, and turns settings into a device."""

import ctypes
import sys
from importlib.util import find_spec

from cleanplate.engine.cache.memory import MemoryCache
from cleanplate.engine.devices.device import Device
from cleanplate.engine.errors import WorkerError
from cleanplate.engine.inference.runtimes import NoRuntime, capability, choose_runtime
from cleanplate.engine.schedule.settings import Settings


class NoDevice(WorkerError):
    """The device or runtime that was asked for is not here."""


def count_gpus() -> int:
    """At least one, or else `NoDevice` with the reason."""
    try:  # Before CuPy, whose import alone takes longer than a small render.
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        raise NoDevice("there is no NVIDIA driver") from None
    if not find_spec("cupy"):
        raise NoDevice("CuPy is not installed; it comes with the extra cuda12 or cuda13")
    try:
        import cupy

        return int(cupy.cuda.runtime.getDeviceCount())
    except (ImportError, RuntimeError) as error:
        raise NoDevice(f"CUDA does not start: {error}") from None


def choose(settings: Settings) -> tuple[Device, str]:
    """The device, and a sentence that says which it is."""
    why = ""
    if settings.device != "cpu":
        try:
            return _gpu(settings)
        except NoDevice as lack:
            if settings.device != "auto":
                raise NoDevice(f"cannot use device {settings.device}: {lack}") from None
            why = f", as {lack}"
    if settings.runtime == "tensorrt":
        raise NoDevice(f"runtime tensorrt needs a GPU, and the device is cpu{why}")
    return Device(), f"device: cpu{why}"


def _gpu(settings: Settings) -> tuple[Device, str]:
    index = int(settings.device.partition(":")[2] or 0)
    if index >= (count := count_gpus()):
        raise NoDevice(f"the GPUs here are {', '.join(f'cuda:{n}' for n in range(count))}")
    from cleanplate.kernels.targets.gpu import Gpu

    try:
        runtime = choose_runtime(settings.runtime, capability(index), settings.device == "auto")
    except NoRuntime as lack:
        raise NoDevice(str(lack)) from None
    gpu = Gpu(index, settings.video_memory)
    frames = MemoryCache(gpu.budget // 4)
    folder = None if settings.cache is False else settings.cache_folder
    device = Device(gpu, runtime.runtime, folder, frames, runtime.label)
    return device, f"device: {device.name} ({device.kind})"
