"""The last stage of a render: pulling frames through the writers."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from itertools import count
from typing import Any

from cleanplate.engine.schedule.ledger import Ledger
from cleanplate.engine.schedule.outputs import Output
from cleanplate.engine.schedule.source import release
from cleanplate.engine.schedule.tally import Tally
from cleanplate.engine.schedule.workers import Workers
from cleanplate.engine.schedule.workspace import Workspace, blame

Writes = Mapping[Output, Sequence[int]]


def write(writes: Writes, ledger: Ledger, workspace: Workspace, workers: Workers) -> None:
    """All writers go through the shot together, so that what they share is computed once."""
    jobs = sorted(((sink, f) for sink, at in writes.items() for f in at), key=lambda job: job[1])
    ordered = [sink for sink in writes if sink.site.node.writes_in_order()]
    tally = Tally(workspace, writes, len(jobs))
    sinks_at: dict[int, list[Output]] = defaultdict(list)
    for sink, frame in jobs:
        sinks_at[frame].append(sink)
    finished = {frame: count(1) for frame in sinks_at}

    def render(job: tuple[Output, int]) -> Any:
        sink, frame = job
        with nullcontext() if sink in ordered else ledger.recording(sink, [frame]):
            result = sink.render(frame)
        if next(finished[frame]) == len(sinks_at[frame]):
            release(sinks_at[frame], frame)
        if sink in ordered:
            return result
        tally.count()
        return None

    @contextmanager
    def opened(sink: Output) -> Iterator[Callable[[Any], None]]:
        with (
            ledger.recording(sink, writes[sink]),
            blame(sink.node, None),
            sink.site.node.open_in_order(writes[sink]) as append,
        ):
            yield append

    if not ordered:
        workers.map(render, jobs)
        return
    with ExitStack() as stack:
        appenders = {sink: stack.enter_context(opened(sink)) for sink in ordered}
        results = stack.enter_context(closing(workers.stream(render, jobs)))
        for (sink, frame), result in zip(jobs, results, strict=True):
            if sink in ordered:
                with blame(sink.node, frame):
                    appenders[sink](result)
                tally.count()
