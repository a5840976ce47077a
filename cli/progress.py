"""Progress: bars on a terminal, plain lines in a log, or lines for a program to parse."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Literal

from cleanplate.cli.log import write_log

if TYPE_CHECKING:
    from cleanplate.api import Progress

Report = Callable[["Progress"], None]
Style = Literal["auto", "lines", "json", "openjd", "deadline"]

PROGRESS_HELP = "How to report progress. json and the farms' forms go to standard output."
SECONDS_BETWEEN_LINES = 10


@contextmanager
def show_progress(style: Style = "auto") -> Iterator[Report]:
    if style == "auto" and sys.stderr.isatty():
        with _bars() as report:
            yield report
        return
    try:
        yield {"json": _json, "openjd": _openjd, "deadline": _deadline}.get(style, _Lines())
    except Exception as error:
        if style == "json":
            _emit(json.dumps({"error": str(error)}))
        elif style == "openjd":
            _emit(f"openjd_fail: {error}")
        raise


def _emit(line: str) -> None:
    """One line whatever it quotes, since a farm takes orders from the start of any line."""
    print(" ".join(line.splitlines()), flush=True)


def _json(state: Progress) -> None:
    _emit(json.dumps(asdict(state)))


def _openjd(state: Progress) -> None:
    if not state.done:
        _emit(f"openjd_status: {state.stage}")
    _emit(f"openjd_progress: {100 * state.done / state.total:.1f}")


def _deadline(state: Progress) -> None:
    if not state.done:
        _emit(f"Stage: {state.stage}")
    _emit(f"Progress: {100 * state.done // state.total}%")


@contextmanager
def _bars() -> Iterator[Report]:
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
    ) as bars:

        def report(state: Progress) -> None:
            if not state.done:
                bars.add_task(state.stage, total=state.total)
            bars.update(bars.task_ids[-1], completed=state.done)

        yield report


class _Lines:
    def __init__(self) -> None:
        self._started = self._printed = 0.0

    def __call__(self, state: Progress) -> None:
        now = time.monotonic()
        if not state.done:
            self._started = self._printed = now
        elif state.done == state.total or now - self._printed >= SECONDS_BETWEEN_LINES:
            self._printed = now
            seconds = now - self._started
            write_log(f"{state.stage}: {state.done}/{state.total} in {seconds:.1f} s\n")
