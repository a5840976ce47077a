"""Results of analysis passes, one safetensors file each."""

import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from cleanplate.engine.contract.serialiser import Arrays
from cleanplate.engine.media.atomic import atomic_path

CHECKSUM = ".crc32"


class DiskCache:
    """Many processes may share a folder: an entry appears whole, and is checked when read."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __contains__(self, key: str) -> bool:
        with suppress(OSError):
            return self._path(key).exists()
        return False

    def read(self, key: str) -> Arrays | None:
        """None if the entry is missing or damaged."""
        try:
            stored = safetensors.numpy.load(self._path(key).read_bytes())
            checksum = stored.pop(CHECKSUM)
        except (OSError, SafetensorError, KeyError):
            return None
        arrays = as_stored(stored)
        return arrays if checksum.tolist() == _checksum(arrays) else None

    def write(self, key: str, arrays: Arrays) -> None:
        """`arrays` come from `as_stored`."""
        data = safetensors.numpy.save({**arrays, CHECKSUM: np.array(_checksum(arrays), np.uint32)})
        with atomic_path(self._path(key)) as path:
            path.write_bytes(data)

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key[2:]}.safetensors"


def as_stored(arrays: Arrays) -> Arrays:
    """Fresh and stored results must not differ even in order, layout or alignment."""
    return {name: np.array(arrays[name], order="C") for name in sorted(arrays)}


def _checksum(arrays: Arrays) -> int:
    checksum = 0
    for name, array in arrays.items():
        checksum = zlib.crc32(f"{name}{array.dtype.str}{array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.reshape(-1).data, checksum)
    return checksum
