"""Progress bars on a terminal, and plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cleanplate.api import Progress

Report = Callable[["Progress"], None]

SECONDS_BETWEEN_LINES = 10


@contextmanager
def show_progress() -> Iterator[Report]:
    if not sys.stderr.isatty():
        yield _Lines()
        return

    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
    ) as bars:

        def report(state: "Progress") -> None:
            if not state.done:
                bars.add_task(state.stage, total=state.total)
            bars.update(bars.task_ids[-1], completed=state.done)

        yield report


class _Lines:
    def __init__(self) -> None:
        self._started = self._printed = 0.0

    def __call__(self, state: "Progress") -> None:
        now = time.monotonic()
        if not state.done:
            self._started = self._printed = now
        elif state.done == state.total or now - self._printed >= SECONDS_BETWEEN_LINES:
            self._printed = now
            seconds = now - self._started
            sys.stderr.write(f"{state.stage}: {state.done}/{state.total} in {seconds:.1f} s\n")
