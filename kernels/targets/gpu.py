"""One GPU, through CuPy: its stream, its memory and the transfers."""

import weakref
from collections.abc import Callable
from contextlib import ExitStack
from threading import local
from typing import Any

import cupy
import cupyx
import numpy as np
from numpy.typing import NDArray

from cleanplate.kernels.targets.cuda import launch
from cleanplate.kernels.targets.replay import Replays

_DEFAULT_SHARE = 0.8
"""Of the video memory that is free at the start."""


class Gpu:
    """All its threads share one stream, so what one has queued is ready for the others."""

    empty: Callable[..., Any] = staticmethod(cupy.ndarray)
    exhausted: type[MemoryError] = cupy.cuda.memory.OutOfMemoryError
    holds: Callable[[Any], bool] = cupy.ndarray.__instancecheck__
    launch: Callable[..., None] = staticmethod(launch)

    def __init__(self, index: int, budget: int | None) -> None:
        self.index = index
        self.model = cupy.cuda.runtime.getDeviceProperties(index)["name"].decode()
        with cupy.cuda.Device(index) as device:
            self.budget = budget or int(_DEFAULT_SHARE * device.mem_info[0])
            self.stream = cupy.cuda.Stream(non_blocking=True)
            # Not CuPy's default pool, which belongs to whoever embeds us.
            self.pool = cupy.cuda.MemoryPool()
            self.pool.set_limit(self.budget * 5 // 6)
            self.replays = Replays(self.stream, self.budget // 6)
        self._residents: dict[int, Any] = {}
        self._thread = local()

    def enter(self) -> None:
        cupy.cuda.Device(self.index).use()
        self.stream.use()
        self._thread.allocating = ExitStack()
        self._thread.allocating.enter_context(cupy.cuda.using_allocator(self.pool.malloc))

    def upload(self, array: NDArray[Any]) -> Any:
        """CuPy stages it in pinned memory, and does not wait for the copy."""
        return cupy.asarray(array, order="C")

    def download(self, array: Any) -> NDArray[Any]:
        if not array.size:
            return np.empty(array.shape, array.dtype)
        return array.get(out=cupyx.empty_pinned(array.shape, array.dtype))

    def resident(self, array: NDArray[Any]) -> Any:
        if (there := self._residents.get(id(array))) is None:
            there = self._residents.setdefault(id(array), self.upload(array))
            weakref.finalize(array, self._residents.pop, id(array), None)
        return there

    def close(self) -> None:
        with cupy.cuda.Device(self.index):
            self.stream.synchronize()
            self._residents.clear()
            self.replays.clear()
            self.pool.free_all_blocks()
