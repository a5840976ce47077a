"""Runs one stage of a plan's analysis on the workers."""

from collections.abc import Callable, Sequence

from cleanplate.engine.schedule.analysis import PassResults, ScanResults
from cleanplate.engine.schedule.plan import Stage
from cleanplate.engine.schedule.tally import Tally
from cleanplate.engine.schedule.workers import Workers
from cleanplate.engine.schedule.workspace import Workspace

Job = list[tuple[Callable[[int], object], int]]
"""Actions and their frames, for one thread to do in order."""


def run_stage(nodes: Sequence[str], workspace: Workspace, workers: Workers, stage: Stage) -> None:
    """A pass that several nodes share goes by the name of the first of them in `nodes`."""
    claimed: set[str] = set()
    sources, jobs = [], []
    for step in sorted(stage, key=lambda step: nodes.index(step.source.node)):
        results = step.source
        assert isinstance(results, PassResults)
        job: Job = []
        for frame in step.frames:
            key = results.key(frame)
            if key not in claimed and not results.stored(frame):
                claimed.add(key)
                job.append((results.value, frame))
        if job:
            sources.append(results)
            jobs += [job] if isinstance(results, ScanResults) else [[action] for action in job]
    if not jobs:
        return
    tally = Tally(workspace, sources, sum(map(len, jobs)))

    def work(job: Job) -> None:
        for action, frame in job:
            action(frame)
            tally.count()

    # Scans first, as they cannot be split. The rest by frame, so a frame is decoded once.
    workers.map(work, sorted(jobs, key=lambda job: (-len(job), job[0][1])))
