"""The disk cache's folder: what it holds, and its size limit.

The limit is kept in the folder, so that every process that shares it keeps to the same one.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from cleanplate.engine.errors import GraphError
from cleanplate.engine.media.atomic import PARTIAL, write_file

DEFAULT_LIMIT = 20 << 30
BLOCK = 4096
"""Entries are charged in whole blocks, as a file system charges them."""

_TRIMMED_SHARE = 0.9
_SHELF = re.compile(r"[0-9a-f]{2}")
_ENTRY = re.compile(rf"[0-9a-f]{{30}}\.\w+|\.[0-9a-f-]{{33}}{re.escape(PARTIAL)}")
"""Nothing else is ever deleted, whatever folder was named."""


class Entry(NamedTuple):
    last_used: float
    size: int
    path: str


class CacheFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._limit = path / "cleanplate.limit"
        self._usage = path / "cleanplate.usage"
        """A byte for each block in use. Appending needs no lock, and no walk through the folder."""
        self._trimming = Lock()

    def place(self, key: str, suffix: str) -> Path:
        return self.path / key[:2] / f"{key[2:]}{suffix}"

    @property
    def limit(self) -> int:
        with suppress(OSError, ValueError):
            return int(self._limit.read_bytes())
        return DEFAULT_LIMIT

    def set_limit(self, size: int) -> None:
        if size < 0:
            raise GraphError(f"the cache's limit cannot be negative, but is {size}")
        write_file(self._limit, f"{size}\n".encode())
        self._trim(size)

    def entries(self) -> Iterator[Entry]:
        """Others may add and delete entries meanwhile."""
        for shelf in _listed(self.path, _SHELF):
            for entry in _listed(shelf.path, _ENTRY):
                with suppress(FileNotFoundError):
                    status = entry.stat()
                    yield Entry(status.st_mtime, _blocks(status.st_size) * BLOCK, entry.path)

    def clear(self) -> None:
        self._trim(0)

    def charge(self, size: int) -> None:
        """Counts a new entry, and over the limit deletes those that were used longest ago."""
        with self._usage.open("ab", buffering=0) as usage:
            usage.write(bytes(_blocks(size)))
            used = usage.tell() * BLOCK
        if used > (limit := self.limit):
            self._trim(int(limit * _TRIMMED_SHARE))

    def _trim(self, size: int) -> None:
        with self._trimming:
            entries = sorted(self.entries())
            used = sum(entry.size for entry in entries)
            for entry in entries:
                if used <= size:
                    break
                Path(entry.path).unlink(missing_ok=True)
                used -= entry.size
            with suppress(FileNotFoundError), self._usage.open("ab") as usage:
                usage.truncate(used // BLOCK)


def _blocks(size: int) -> int:
    return max(-(-size // BLOCK), 1)


def _listed(folder: Path | str, pattern: re.Pattern[str]) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return [entry for entry in entries if pattern.fullmatch(entry.name)]
    except FileNotFoundError, NotADirectoryError:
        return []
