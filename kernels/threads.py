"""Lets a large kernel borrow idle threads from the host's pool."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from threading import Lock

_current: ContextVar[Pool | None] = ContextVar("kernel pool", default=None)


class Pool:
    """Work that runs on it may `share` with its idle threads."""

    def __init__(self, threads: int, begin: Callable[[], None] = lambda: None) -> None:
        """Each thread calls `begin` as it starts."""

        def start() -> None:
            _current.set(self)
            begin()

        self.threads = threads
        self._executor = ThreadPoolExecutor(threads, "cleanplate", start)
        self._lock = Lock()
        self._unfinished = 0

    def submit[T](self, work: Callable[[], T]) -> Future[T]:
        self._count(1)
        future = self._executor.submit(work)
        future.add_done_callback(lambda _: self._count(-1))
        return future

    def offer[T](self, work: Callable[[], T]) -> Future[T] | None:
        """Only if a thread is idle: work that waited in the queue would hold on to its arrays."""
        with self._lock:
            if self._unfinished >= self.threads:
                return None
        return self.submit(work)

    def close(self) -> None:
        self._executor.shutdown()

    def _count(self, change: int) -> None:
        with self._lock:
            self._unfinished += change


def share[T, R](work: Callable[[T], R], blocks: Sequence[T]) -> list[R]:
    """Maps `work` over the blocks. The caller takes part, so a busy pool cannot deadlock it."""
    remaining = enumerate(blocks)
    results: dict[int, R] = {}

    def drain() -> None:
        for index, block in remaining:
            results[index] = work(block)

    helpers: list[Future[None]] = []
    if pool := _current.get():
        while len(helpers) < min(pool.threads, len(blocks)) - 1 and (helper := pool.offer(drain)):
            helpers.append(helper)
    try:
        drain()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[index] for index in range(len(blocks))]
