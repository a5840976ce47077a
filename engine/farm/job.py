"""The job file: all that a worker needs, whichever farm starts it."""

import json
from collections.abc import Iterable
from itertools import batched
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from cleanplate.engine.errors import GraphError, WorkerError
from cleanplate.engine.schedule.frames import describe_frames, parse_frames


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Work(_Record):
    """Frames of one pass or output of a node."""

    node: str
    name: str
    is_pass: bool
    frames: str


class Step(_Record):
    name: str
    writes: bool
    """If not, it fills the disk cache."""
    chunk: int | None
    """Frames to a task. With None, there is one task."""
    work: tuple[Work, ...]

    def tasks(self) -> dict[int, list[int]]:
        """The frames of each task, by the first of them, which is what a farm calls it."""
        frames = {frame for work in self.work for frame in parse_frames(work.frames)}
        return {task[0]: task for task in chunks(frames, self.chunk)}

    @property
    def task_range(self) -> str:
        return describe_frames(self.tasks())


class Job(_Record):
    version: Literal[1] = 1
    name: str
    graph: str
    """As YAML, with its variables set and its paths absolute."""
    scale: float
    device: str
    runtime: str
    cache: Path
    threads: int | None
    memory: int | None
    pins: dict[str, str]
    """What a worker must have the same."""
    steps: tuple[Step, ...]

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate(json.loads(path.read_bytes()))
        except OSError as error:
            raise WorkerError(f"cannot read the job {path}: {error.strerror}") from None
        except ValidationError:
            raise WorkerError(f"{path} is not a job that this release can read") from None
        except ValueError:
            raise GraphError(f"{path} is not a job's job.json") from None

    def text(self) -> str:
        return json.dumps(self.model_dump(), indent=2, default=str) + "\n"


def chunks(frames: Iterable[int], size: int | None) -> list[list[int]]:
    ordered = sorted(frames)
    return [list(chunk) for chunk in batched(ordered, size or len(ordered), strict=False)]
