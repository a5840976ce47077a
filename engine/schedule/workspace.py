"""What all the nodes of one session share."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib.metadata import version
from threading import Event, Lock

from cleanplate.engine.cache.digest import digest
from cleanplate.engine.cache.disk import DiskCache
from cleanplate.engine.cache.memory import MemoryCache
from cleanplate.engine.devices.choice import choose
from cleanplate.engine.devices.device import current
from cleanplate.engine.errors import Cancelled, CleanplateError, NodeError
from cleanplate.engine.media.colour import config_identity
from cleanplate.engine.schedule.settings import Settings

log = logging.getLogger("cleanplate")
log.addHandler(logging.NullHandler())


class Workspace:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.device, self.device_choice = choose(settings)
        # On a GPU, cached analysis keeps its copy in video memory alive.
        self.memory = MemoryCache(min(settings.memory, self.device.video_memory // 4 or 1 << 60))
        self.disk = DiskCache(settings.cache_folder)
        self.stopping = Event()
        self._noted: set[str] = set()
        self._lock = Lock()

    @cached_property
    def key(self) -> str:
        """Everything outside the graph that can change a result."""
        scale = float(self.settings.scale)
        return digest(version("cleanplate"), config_identity(), scale, self.device.kind)

    def check_running(self) -> None:
        cancel = self.settings.cancel
        if self.stopping.is_set() or (cancel is not None and cancel.is_set()):
            raise Cancelled("the render was cancelled")

    def note(self, message: str, level: int = logging.INFO) -> None:
        with self._lock:
            if message in self._noted:
                return
            self._noted.add(message)
        log.log(level, "%s", message)


@contextmanager
def blame(node: str, frame: int | None) -> Iterator[None]:
    """Names the node and frame in any error. The innermost use wins: that node failed."""
    try:
        yield
    except (NodeError, Cancelled):
        raise
    except (CleanplateError, OSError) as error:
        raise NodeError(node, frame, str(error)) from error
    except MemoryError as error:
        raise NodeError(node, frame, current().explain(error)) from error
    except Exception as error:
        raise NodeError(node, frame, f"{type(error).__name__}: {error}") from error
