"""Writing a job for a render farm, and running one of its tasks."""

import shutil
import sysconfig
from collections.abc import Callable
from pathlib import Path
from threading import Event
from typing import Literal

from cleanplate.api.graph import Graph
from cleanplate.engine.cache.digest import digest
from cleanplate.engine.errors import GraphError
from cleanplate.engine.farm import deadline, opencue, openjd, task
from cleanplate.engine.farm.job import Job
from cleanplate.engine.farm.launch import Launch, job_path
from cleanplate.engine.farm.making import make_job
from cleanplate.engine.graph.names import unknown
from cleanplate.engine.media.atomic import write_file
from cleanplate.engine.schedule.frames import FrameRequest
from cleanplate.engine.schedule.machine import default_memory
from cleanplate.engine.schedule.settings import Progress, Settings
from cleanplate.plugins.discovery import node_types

Farm = Literal["openjd", "opencue", "deadline"]

LONGEST_NAME = 128
_FARMS = {"openjd": openjd.files, "opencue": opencue.files, "deadline": deadline.files}
_HEADER = 16
"""Bytes that all of one farm's jobs start with."""


def write_job(
    graph: Graph,
    farm: Farm,
    output: Path | str,
    *,
    chunk: int = 24,
    frames: FrameRequest | None = None,
    name: str | None = None,
    program: str | None = None,
    cache: Path | str | None = None,
    scale: float = 1.0,
    device: str = "cpu",
    runtime: str = "torch",
    threads: int | None = None,
    memory: int | None = None,
) -> Job:
    """Writes the farm's file and, in a folder beside it, the job that its workers read."""
    if farm not in _FARMS:
        raise GraphError(unknown("farm", farm, _FARMS))
    output, declared = Path(output).absolute(), graph.declaration
    name = name or (declared.file or output).stem[:LONGEST_NAME]
    if not name.isprintable() or len(name) > LONGEST_NAME:
        raise GraphError(f"a job's name is one line of at most {LONGEST_NAME} characters: {name!r}")
    settings = Settings(threads, cache=cache, scale=scale, device=device, runtime=runtime)
    job = make_job(
        declared, node_types(), settings, name=name, chunk=chunk, frames=frames, memory=memory
    )
    # Named by its contents, so that writing the job again cannot change one that is running.
    job_file = output.with_name(f"{output.stem}.{digest(job.text())[:8]}") / "job.json"
    launch = Launch(program or _own_program(), job_file)
    files = {job_file: job.text(), **_FARMS[farm](job, launch, output)}
    _refuse_overwrite(output, files[output])
    for path, text in files.items():
        write_file(path, text.encode())
    return job


def run_task(
    job_file: Path | str,
    step: int,
    frame: int,
    *,
    progress: Callable[[Progress], None] | None = None,
    cancel: Event | None = None,
) -> None:
    """Runs the task of a step that starts on `frame`. `job_file` may be a file URI."""
    job = Job.load(job_path(str(job_file)))
    memory = default_memory() if job.memory is None else job.memory
    own = Settings(job.threads, memory, progress=progress, cancel=cancel)
    task.run_task(job, step, frame, node_types(), own)


def _own_program() -> str:
    return shutil.which("cleanplate", path=sysconfig.get_path("scripts")) or "cleanplate"


def _refuse_overwrite(path: Path, text: str) -> None:
    if path.exists():
        with path.open("rb") as file:
            if file.read(_HEADER) not in (b"", text.encode()[:_HEADER]):
                raise GraphError(f"refusing to overwrite {path}, which is not a job for this farm")
