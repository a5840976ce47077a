"""How a graph is rendered. `scale` changes the pixels, and the device their last bits."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Literal

import platformdirs

from cleanplate.engine.errors import GraphError
from cleanplate.engine.schedule.machine import default_memory

LEAST_VIDEO_MEMORY = 64 << 20
MOST_THREADS = 1024


@dataclass(frozen=True)
class Progress:
    """`done` of the `total` frames of one stage are finished. A stage starts with `done` at 0."""

    stage: str
    done: int
    total: int


@dataclass(frozen=True)
class Settings:
    threads: int | None = None
    """By default, one for each core that this process may use, as far as memory allows."""
    memory: int = field(default_factory=default_memory)
    """The memory cache's budget, in bytes."""
    cache: Path | str | Literal[False] | None = None
    """The disk cache's folder. By default `$CLEANPLATE_CACHE`, else the user's cache folder.
    With False, analysis stays in memory until the session closes."""
    scale: float = 1.0
    device: str = "auto"
    """`cpu`, `cuda` or `cuda:N`. `auto` is the first GPU if CuPy can use one."""
    runtime: str = "auto"
    """What runs the networks on a GPU: `torch` or `tensorrt`."""
    video_memory: int | None = None
    """The GPU's budget, in bytes. By default, most of what is free."""
    progress: Callable[[Progress], None] | None = None
    """Called from any thread, one call at a time."""
    cancel: Event | None = None
    """Set it from any thread to stop the render, which then raises `Cancelled`."""

    def __post_init__(self) -> None:
        if self.threads is not None and not 1 <= self.threads <= MOST_THREADS:
            raise GraphError(f"threads must be from 1 to {MOST_THREADS}, not {self.threads}")
        if self.memory < 0:
            raise GraphError(f"memory cannot be negative, but is {self.memory}")
        if not 0 < self.scale <= 1:
            raise GraphError(f"scale must be above 0 and at most 1, not {self.scale}")
        if not re.fullmatch(r"auto|cpu|cuda(:\d{1,3})?", self.device):
            raise GraphError(f"device must be auto, cpu, cuda or cuda:N, not '{self.device}'")
        if self.runtime not in ("auto", "torch", "tensorrt"):
            raise GraphError(f"runtime must be auto, torch or tensorrt, not '{self.runtime}'")
        if self.video_memory is not None and self.video_memory < LEAST_VIDEO_MEMORY:
            raise GraphError(f"video memory must be at least {LEAST_VIDEO_MEMORY >> 20}M")

    @property
    def cache_folder(self) -> Path:
        folder = self.cache or os.environ.get("CLEANPLATE_CACHE")
        return Path(
            os.path.expanduser(folder or platformdirs.user_cache_dir("cleanplate"))
        ).absolute()
