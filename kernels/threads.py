"""Lets a large kernel borrow idle threads from the host's pool."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_pool: ContextVar[tuple[Executor, int] | None] = ContextVar("kernel pool", default=None)


@contextmanager
def use_pool(executor: Executor, threads: int) -> Iterator[None]:
    token = _pool.set((executor, threads))
    try:
        yield
    finally:
        _pool.reset(token)


def share(work: Callable[[T], object], blocks: Sequence[T]) -> None:
    """Runs `work` on every block. The caller takes part, so a busy pool cannot deadlock it."""
    remaining = iter(blocks)

    def drain() -> None:
        for block in remaining:
            work(block)

    helpers = []
    if pool := _pool.get():
        executor, threads = pool
        helpers = [executor.submit(drain) for _ in range(min(threads, len(blocks)) - 1)]
    try:
        drain()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
