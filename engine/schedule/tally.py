"""Reports the progress of one stage."""

from collections.abc import Iterable
from threading import Lock

from cleanplate.engine.schedule.settings import Progress
from cleanplate.engine.schedule.source import Source
from cleanplate.engine.schedule.workspace import Workspace


class Tally:
    def __init__(self, workspace: Workspace, sources: Iterable[Source], total: int) -> None:
        self._report = workspace.settings.progress or (lambda progress: None)
        self._stage = ", ".join(source.label for source in sources)
        self._done, self._total = 0, total
        self._lock = Lock()
        self._report(Progress(self._stage, 0, total))

    def count(self) -> None:
        with self._lock:
            self._done += 1
            self._report(Progress(self._stage, self._done, self._total))
