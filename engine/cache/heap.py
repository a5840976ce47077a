"""Gives freed memory back to the system.

glibc keeps a heap for each thread, and the gaps that a cache's turnover leaves in them. On a long
shot those gaps grow to most of the cache's size again.
"""

import ctypes
import mmap
import platform
from contextlib import suppress
from functools import cache
from pathlib import Path

_CHECK_BYTES = 64 << 20
_SLACK = 192 << 20
"""Trimming also takes the pages that the next frame would use again, so it is not done idly."""


class Heap:
    def __init__(self) -> None:
        self._freed = self._limit = 0

    def note_freed(self, size: int) -> None:
        due, self._freed = divmod(self._freed + size, _CHECK_BYTES)
        if due and _is_glibc():
            with suppress(OSError):
                if _resident() > self._limit:
                    ctypes.CDLL(None).malloc_trim(0)
                    self._limit = max(self._limit, _resident() + _SLACK)


@cache
def _is_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"


def _resident() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
