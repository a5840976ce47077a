"""The cores and memory that this process may use, and the defaults that follow from them."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

DEFAULT_MEMORY = 768 << 20
ROOT = Path("/")

_LEAST_PER_THREAD = 512 << 20
_BYTES_PER_PIXEL = 96
"""What a thread holds for a frame in progress, when holes are spread all over it."""


def usable_cores() -> int:
    """Affinity alone would count the whole machine from inside a container."""
    cores = os.process_cpu_count() or 1
    for group in _control_groups("cpu"):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):
                quota, period = (int(n) for f in files for n in (group / f).read_text().split())
                if quota > 0:
                    cores = min(cores, math.ceil(quota / period))
    return cores


def memory_limit() -> int:
    """In bytes: the machine's memory, or a container's or a farm job's limit."""
    limit = 1 << 62
    with suppress(AttributeError, ValueError):
        limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for group in _control_groups("memory"):
        for file in ("memory.max", "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):
                limit = min(limit, int((group / file).read_text()))
    return limit


def default_memory() -> int:
    return min(DEFAULT_MEMORY, memory_limit() // 4)


def memory_per_thread(pixels: int) -> int:
    """For frames of this area. It comes on top of the memory cache."""
    return max(pixels * _BYTES_PER_PIXEL, _LEAST_PER_THREAD)


def threads_that_fit(pixels: int, cache: int) -> int:
    return max(memory_limit() - cache, 0) // memory_per_thread(pixels)


def _control_groups(controller: str) -> Iterator[Path]:
    """A farm or systemd limits a group deep in the tree, and every group above it counts too."""
    mount = ROOT / "sys/fs/cgroup"
    yield from (mount, mount / controller)
    with suppress(OSError, ValueError):
        for line in (ROOT / "proc/self/cgroup").read_text().splitlines():
            _, controllers, place = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = PurePosixPath(place.lstrip("/"))
                yield from (mount / controllers / group for group in (own, *own.parents))
