"""What all the nodes of one session share."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib.metadata import version
from threading import Event, Lock

from cleanplate.engine.cache.digest import digest
from cleanplate.engine.cache.disk import DiskCache, KeptInMemory
from cleanplate.engine.cache.memory import MemoryCache
from cleanplate.engine.contract.serialiser import Arrays
from cleanplate.engine.devices.choice import choose
from cleanplate.engine.devices.device import current
from cleanplate.engine.errors import (
    Cancelled,
    CleanplateError,
    GraphError,
    NodeError,
    NodeRefusal,
    WorkerError,
)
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
        self.disk = KeptInMemory() if settings.cache is False else DiskCache(settings.cache_folder)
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

    def store(self, key: str, arrays: Arrays) -> None:
        """A cache that fails costs time and nothing else."""
        try:
            self.disk.write(key, arrays)
        except OSError as error:
            self.note(
                f"cannot write to the cache in {self.settings.cache_folder} "
                f"({os.strerror(error.errno or 0)}), so work will be repeated",
                logging.WARNING,
            )
        if self.disk.overflowed:
            self.note(
                f"this render outgrows the cache in {self.settings.cache_folder}, so work will be "
                "repeated; raise its size with `cleanplate cache limit`",
                logging.WARNING,
            )

    def note(self, message: str, level: int = logging.INFO) -> None:
        with self._lock:
            if message in self._noted:
                return
            self._noted.add(message)
        log.log(level, "%s", message)


@contextmanager
def blame(
    node: str, frame: int | None, refusal: type[CleanplateError] = GraphError
) -> Iterator[None]:
    """Names the node and frame in any error. The innermost use wins: that node failed.

    A `refusal` is an error that trying again cannot help.
    """
    try:
        yield
    except NodeError, Cancelled, WorkerError:
        raise
    except refusal as error:
        raise NodeRefusal(node, frame, str(error)) from error
    except (CleanplateError, OSError) as error:
        raise NodeError(node, frame, str(error)) from error
    except MemoryError as error:
        raise NodeError(node, frame, current().explain(error)) from error
    except Exception as error:
        raise NodeError(node, frame, f"{type(error).__name__}: {error}") from error
