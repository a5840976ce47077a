"""The device of a render, which each of its worker threads can ask for."""

from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cleanplate.engine.cache.memory import MemoryCache
from cleanplate.kernels import arrays

if TYPE_CHECKING:
    from cleanplate.kernels.targets.gpu import Gpu


@dataclass(frozen=True, eq=False)
class Device:
    gpu: Gpu | None = None
    runtime: str = "torch"
    """What runs the networks: `torch`, `tensorrt`, or `cpu` for torch beside a GPU."""
    cache_folder: Path | None = None
    frames: MemoryCache | None = None
    """The plates that are in video memory."""
    runtime_label: str = ""
    """Tells apart releases of a runtime, whose results differ."""

    @property
    def index(self) -> int | None:
        """CUDA's number for the GPU. None on the CPU."""
        return self.gpu.index if self.gpu else None

    @property
    def video_memory(self) -> int:
        """The budget in bytes. A third is for working in: the rest holds plates and analysis."""
        return self.gpu.budget if self.gpu else 0

    @property
    def name(self) -> str:
        """As `Settings.device` takes it."""
        return f"cuda:{self.gpu.index}" if self.gpu else "cpu"

    @property
    def kind(self) -> str:
        """Devices of one kind give the same bytes."""
        return f"{self.gpu.model}, {self.runtime_label or self.runtime}" if self.gpu else "cpu"

    def enter(self) -> None:
        """Binds the calling thread to it for good, so the thread must be one of our own."""
        _current.set(self)
        if self.gpu:
            arrays.use(self.gpu)

    def explain(self, error: MemoryError) -> str:
        if not (self.gpu and isinstance(error, self.gpu.exhausted)):
            return f"out of memory; lower --memory or --threads ({error})"
        return (
            f"it does not fit in the {self.video_memory >> 20}M of video memory allowed; "
            "raise --video-memory, lower --threads, or use --device cpu"
        )

    def close(self) -> None:
        if self.gpu and self.frames:
            self.frames.clear()
            self.gpu.close()


_CPU = Device()
_current: ContextVar[Device] = ContextVar("device")


def current() -> Device:
    return _current.get(_CPU)
