"""A worker's share of a job."""

from dataclasses import replace

from cleanplate.engine.errors import GraphError, WorkerError
from cleanplate.engine.farm.job import Job
from cleanplate.engine.farm.pins import graph_pins, machine_pins, require
from cleanplate.engine.graph.file import parse_graph
from cleanplate.engine.graph.registry import Registry
from cleanplate.engine.media.atomic import check_writable
from cleanplate.engine.schedule.frames import describe_frames, parse_frames
from cleanplate.engine.schedule.session import Session
from cleanplate.engine.schedule.settings import Settings
from cleanplate.engine.schedule.workspace import log


def run_task(job: Job, number: int, first: int, registry: Registry, own: Settings) -> None:
    """Runs the task of step `number` that starts on frame `first`, skipping what is done."""
    if not 1 <= number <= len(job.steps):
        raise GraphError(f"the job has steps 1-{len(job.steps)}, and not {number}")
    step = job.steps[number - 1]
    if not (frames := set(step.tasks().get(first, ()))):
        raise GraphError(f"the tasks of step {number} start on {step.task_range}, not on {first}")
    log.info("%s", f"{step.name}: frames {describe_frames(frames)}")
    shares = {work: sorted(frames.intersection(parse_frames(work.frames))) for work in step.work}

    require(job.pins, machine_pins())
    settings = replace(
        own, scale=job.scale, device=job.device, runtime=job.runtime, cache=job.cache
    )
    with _open(job, registry, settings) as session:
        require(job.pins, graph_pins(session))
        if step.writes:
            session.write({work.node: at for work, at in shares.items() if at}, resume=True)
        else:
            _require_cache(job)
            session.analyse(
                {session.source(w.node, w.name, w.is_pass): at for w, at in shares.items() if at}
            )


def _open(job: Job, registry: Registry, settings: Settings) -> Session:
    try:
        return Session(parse_graph(job.graph.encode(), registry), settings)
    except GraphError as error:
        # It opened where the job was made, so a plugin or a mount is missing here.
        raise WorkerError(f"this worker cannot open the job's graph: {error}") from error


def _require_cache(job: Job) -> None:
    """Analysis that cannot be kept is wasted."""
    try:
        check_writable(job.cache)
    except OSError as error:
        raise WorkerError(f"this worker cannot write to the job's cache, {job.cache}") from error
