"""The thread pool."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from functools import partial
from typing import Any

from cleanplate.engine.errors import Cancelled
from cleanplate.engine.schedule.workspace import Workspace
from cleanplate.kernels.threads import Pool


class Workers:
    def __init__(self, workspace: Workspace, threads: int) -> None:
        self.threads = threads
        self._workspace = workspace
        self._pool = Pool(self.threads, workspace.device.enter)

    def map[T, R](self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Starts the items in order. After an error or Ctrl-C, no work is left running."""
        results: dict[int, R] = {}
        errors: dict[int, BaseException] = {}
        remaining = enumerate(items)

        def drain() -> None:
            for index, item in remaining:
                try:
                    self._workspace.check_running()
                    results[index] = work(item)
                except BaseException as error:
                    errors[index] = error
                    raise

        running = []
        try:
            for _ in range(min(self.threads, len(items))):
                running.append(self._pool.submit(drain))
            wait(running, return_when=FIRST_EXCEPTION)
        finally:
            self._stop(running)
        if errors:
            raise errors[min(errors, key=lambda at: (isinstance(errors[at], Cancelled), at))]
        return [results[index] for index in range(len(items))]

    def stream[T, R](self, work: Callable[[T], R], items: Iterable[T]) -> Generator[R]:
        """The results in order, at most one for each thread ahead. Close it when done."""
        running: deque[Future[R]] = deque()

        def oldest() -> R:
            wait([running[0]])
            return running.popleft().result()

        try:
            for item in items:
                self._workspace.check_running()
                running.append(self._pool.submit(partial(work, item)))
                if len(running) >= self.threads:
                    yield oldest()
            while running:
                yield oldest()
        finally:
            self._stop(running)

    def close(self) -> None:
        self._pool.close()

    def _stop(self, running: Sequence[Future[Any]]) -> None:
        if not all(future.done() for future in running):
            self._workspace.stopping.set()
            wait(running)
            self._workspace.stopping.clear()
