"""Records a function's launches as a CUDA graph. On a mesh, launching costs more than the work."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from threading import Lock
from typing import Any, NamedTuple

import cupy

_MOST_KEPT = 256


class _Recording(NamedTuple):
    graph: Any
    inputs: list[Any]
    result: Any


def _map(change: Callable[[Any], Any], value: Any) -> Any:
    """Changes the arrays among nested tuples."""
    if isinstance(value, tuple | list):
        return tuple([_map(change, item) for item in value])
    return change(value) if isinstance(value, cupy.ndarray) else value


def _allocate(size: int) -> Any:
    """A pool answers CUDA's own error by giving up its free blocks, which graphs still use."""
    try:
        return cupy.cuda.MemoryPointer(cupy.cuda.Memory(size), 0)
    except cupy.cuda.runtime.CUDARuntimeError as error:
        raise cupy.cuda.memory.OutOfMemoryError(size, 0) from error


class Replays:
    """Graphs run one at a time and keep nothing between runs, so they share their memory."""

    def __init__(self, stream: Any, budget: int) -> None:
        self._stream = stream
        self._budget = budget
        self.most_bytes = budget // 64
        """With larger arguments than this, a function is not recorded."""
        self._recorder = cupy.cuda.Stream(non_blocking=True)
        self._pool = cupy.cuda.MemoryPool(_allocate)
        self._lock = Lock()
        self._known: OrderedDict[Hashable, _Recording | None] = OrderedDict()

    def call(self, function: Callable[..., Any], given: Any, named: Mapping[str, Any]) -> Any:
        arrays: list[Any] = []

        def described(array: Any) -> Hashable:
            arrays.append(array)
            return array.shape, array.dtype

        key = function, _map(described, given), *named.items()
        large = sum(array.nbytes for array in arrays) >= self.most_bytes
        if large or cupy.cuda.get_current_stream() is self._recorder:
            return function(*given, **named)
        with self._lock:
            if key in self._known:
                recording = self._known[key] or self._record(function, given, named, arrays)
                self._known[key] = recording
                self._known.move_to_end(key)
                for kept, array in zip(recording.inputs, arrays, strict=True):
                    kept[...] = array
                recording.graph.launch(self._stream)
                return _map(cupy.ndarray.copy, recording.result)
        # The first call is an ordinary one: it compiles, and it may be the only one of its shape.
        result = function(*given, **named)
        with self._lock:
            self._known.setdefault(key, None)
            if len(self._known) > _MOST_KEPT:
                self._known.popitem(last=False)
        return result

    def clear(self) -> None:
        """Graphs point into the pool's free blocks, so the two go together."""
        self._stream.synchronize()
        self._known.clear()
        self._pool.free_all_blocks()

    def _record(
        self, function: Callable[..., Any], given: Any, named: Mapping[str, Any], arrays: list[Any]
    ) -> _Recording:
        if self._pool.total_bytes() > self._budget // 2:
            self.clear()
        with self._recorder, cupy.cuda.using_allocator(self._pool.malloc):
            inputs = [cupy.ndarray(array.shape, array.dtype) for array in arrays]
            remaining = iter(inputs)
            self._recorder.begin_capture()
            try:
                result = function(*_map(lambda _: next(remaining), given), **named)
            finally:
                graph = self._recorder.end_capture()
        return _Recording(graph, inputs, result)
