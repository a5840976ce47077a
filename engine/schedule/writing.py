"""The last stage of a render: pulling frames through the writers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from cleanplate.engine.schedule.outputs import Output
from cleanplate.engine.schedule.tally import Tally
from cleanplate.engine.schedule.workers import Workers
from cleanplate.engine.schedule.workspace import Workspace, blame

Writes = Mapping[Output, Sequence[int]]


def write(writes: Writes, workspace: Workspace, workers: Workers) -> None:
    """All writers go through the shot together, so that what they share is computed once."""
    jobs = sorted(((sink, f) for sink, at in writes.items() for f in at), key=lambda job: job[1])
    ordered = [sink for sink in writes if sink.site.node.writes_in_order()]
    tally = Tally(workspace, writes, len(jobs))

    def render(job: tuple[Output, int]) -> Any:
        sink, frame = job
        result = sink.render(frame)
        if sink in ordered:
            return result
        tally.count()
        return None

    if not ordered:
        workers.map(render, jobs)
        return
    with ExitStack() as stack:
        appenders = {sink: stack.enter_context(_opened(sink, writes[sink])) for sink in ordered}
        results = stack.enter_context(closing(workers.stream(render, jobs)))
        for (sink, frame), result in zip(jobs, results, strict=True):
            if sink in ordered:
                with blame(sink.node, frame):
                    appenders[sink](result)
                tally.count()


@contextmanager
def _opened(sink: Output, frames: Sequence[int]) -> Iterator[Callable[[Any], None]]:
    with blame(sink.node, None), sink.site.node.open_in_order(frames) as append:
        yield append
