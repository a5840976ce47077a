"""Values in memory, under a byte budget."""

import dataclasses
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import Future
from threading import Lock
from typing import Any, cast

import numpy as np

from cleanplate.engine.cache.heap import Heap

ENTRY_BYTES = 1024
"""Charged for every entry, so that values without arrays are evicted too."""

Buffers = dict[int, tuple[object, int]]
"""Objects and their sizes, by id. Holding an object keeps its id from being used again."""


class MemoryCache:
    """Computes a value once, however many threads ask, and evicts the least recently used.

    An array that several values share is counted once.
    """

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.used = 0
        self._heap = Heap()
        self._lock = Lock()
        self._entries: OrderedDict[Hashable, tuple[Any, Buffers]] = OrderedDict()
        self._flights: dict[Hashable, Future[Any]] = {}
        self._holders: Counter[int] = Counter()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def get[T](self, key: Hashable, compute: Callable[..., T], *arguments: Any) -> T:
        with self._lock:
            if entry := self._entries.get(key):
                self._entries.move_to_end(key)
                value: T = entry[0]
                return value
            theirs = self._flights.get(key)
            if theirs is None:
                flight = self._flights[key] = Future()
        if theirs is not None:
            return cast(T, theirs.result())
        try:
            value = compute(*arguments)
            self._keep(key, value)
            flight.set_result(value)
        except BaseException as error:
            flight.set_exception(error)
            raise
        finally:
            with self._lock:
                del self._flights[key]
        return value

    def forget(self, key: Hashable) -> None:
        with self._lock:
            if key in self._entries:
                self._evict(key)

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self._holders.clear()
            self.used = 0

    def _keep(self, key: Hashable, value: object) -> None:
        buffers = {id(buffer): (buffer, size) for buffer, size in _buffers(value)}
        with self._lock:
            self._entries[key] = value, buffers
            self.used += ENTRY_BYTES
            for identity, (_, size) in buffers.items():
                self.used += 0 if identity in self._holders else size
                self._holders[identity] += 1
            before = self.used
            while self.used > self.budget and self._entries:
                self._evict(next(iter(self._entries)))
            freed = before - self.used
        self._heap.note_freed(freed)

    def _evict(self, key: Hashable) -> None:
        _, buffers = self._entries.pop(key)
        self.used -= ENTRY_BYTES
        for identity, (_, size) in buffers.items():
            self._holders[identity] -= 1
            if not self._holders[identity]:
                del self._holders[identity]
                self.used -= size


def _buffers(value: Any) -> Iterator[tuple[object, int]]:
    if isinstance(value, np.ndarray):
        # A view keeps all of its base alive.
        while isinstance(value.base, np.ndarray):
            value = value.base
        yield value, value.nbytes
    elif hasattr(value, "nbytes"):
        yield value, value.nbytes
    elif dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            yield from _buffers(getattr(value, field.name))
    elif isinstance(value, Mapping | tuple | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _buffers(item)
