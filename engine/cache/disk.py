"""Results of analysis passes, one safetensors file each."""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from cleanplate.engine.cache.folder import CacheFolder
from cleanplate.engine.contract.serialiser import Arrays
from cleanplate.engine.media.atomic import atomic_path

CHECKSUM = ".crc32"
_FRESH_SECONDS = 600
"""An entry that was used so recently is not marked again, to spare a file server the writes."""


class DiskCache:
    """Many processes may share a folder: an entry appears whole, and is checked when read."""

    def __init__(self, folder: Path) -> None:
        self._folder = CacheFolder(folder)
        self._written = 0
        self.overflowed = False
        """Whether this object alone has written more than the folder keeps."""

    def __contains__(self, key: str) -> bool:
        """Counts as a use."""
        try:
            last_used = self._path(key).stat().st_mtime
        except OSError:
            return False
        if time.time() - last_used > _FRESH_SECONDS:
            with suppress(OSError):
                os.utime(self._path(key))
        return True

    def read(self, key: str) -> Arrays | None:
        """None if the entry is missing or damaged."""
        if key not in self:
            return None
        try:
            stored = safetensors.numpy.load(self._path(key).read_bytes())
            checksum = stored.pop(CHECKSUM)
        except OSError, SafetensorError, KeyError:
            return None
        arrays = as_stored(stored)
        return arrays if checksum.tolist() == _checksum(arrays) else None

    def write(self, key: str, arrays: Arrays) -> None:
        """`arrays` come from `as_stored`."""
        data = safetensors.numpy.save({**arrays, CHECKSUM: np.array(_checksum(arrays), np.uint32)})
        with atomic_path(self._path(key)) as partial:
            partial.write_bytes(data)
        self._written += len(data)
        self.overflowed = self._written > self._folder.limit
        self._folder.charge(len(data))

    def _path(self, key: str) -> Path:
        return self._folder.place(key, ".safetensors")


class KeptInMemory:
    """Stands in for the disk cache in a session that must touch no file."""

    overflowed = False

    def __init__(self) -> None:
        self._entries: dict[str, Arrays] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def read(self, key: str) -> Arrays | None:
        return self._entries.get(key)

    def write(self, key: str, arrays: Arrays) -> None:
        self._entries[key] = arrays


def as_stored(arrays: Arrays) -> Arrays:
    """Fresh and stored results must not differ even in order, layout or alignment."""
    return {name: np.array(arrays[name], order="C") for name in sorted(arrays)}


def _checksum(arrays: Arrays) -> int:
    checksum = 0
    for name, array in arrays.items():
        checksum = zlib.crc32(f"{name}{array.dtype.str}{array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.reshape(-1).data, checksum)
    return checksum
