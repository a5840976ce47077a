"""The thread pool."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from typing import TypeVar

from cleanplate.engine.errors import Cancelled
from cleanplate.engine.schedule.settings import usable_cores
from cleanplate.engine.schedule.workspace import Workspace
from cleanplate.kernels.threads import Pool

T = TypeVar("T")
R = TypeVar("R")


class Workers:
    def __init__(self, workspace: Workspace) -> None:
        self.threads = workspace.settings.threads or usable_cores()
        self._workspace = workspace
        self._pool = Pool(self.threads, workspace.device.enter)

    def map(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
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
            if not all(future.done() for future in running):
                self._workspace.stopping.set()
                wait(running)
                self._workspace.stopping.clear()
        if errors:
            raise errors[min(errors, key=lambda at: (isinstance(errors[at], Cancelled), at))]
        return [results[index] for index in range(len(items))]

    def close(self) -> None:
        self._pool.close()
