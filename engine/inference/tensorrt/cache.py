"""Engines on disk, which many processes may ask for at once."""

import hashlib
import logging
import platform
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import astuple
from pathlib import Path

import numpy as np
from filelock import FileLock

from cleanplate.engine.cache.digest import digest
from cleanplate.engine.cache.disk import DiskCache
from cleanplate.engine.inference.tensorrt.building import Profile

FORMAT = 1
"""Also covers the builder's settings."""

log = logging.getLogger("cleanplate")


def engine_key(onnx: bytes, profile: Profile, library: str, gpu: str) -> str:
    """The ONNX holds the weights, the layers and their precision."""
    network, system = hashlib.blake2b(onnx).hexdigest(), (platform.system(), platform.machine())
    return digest(FORMAT, network, astuple(profile), library, gpu, system)


class EngineCache:
    def __init__(self, cache_folder: Path | None) -> None:
        self._folder = cache_folder
        self._disk = DiskCache(cache_folder) if cache_folder else None

    def get(self, key: str, build: Callable[[], bytes]) -> bytes:
        """One process builds while the others wait. The system frees a dead one's lock."""
        if not self._folder:
            return build()
        if (stored := self.read(key)) is not None:
            return stored
        with ExitStack() as locked:
            # Without a lock, work is repeated, but an entry is still whole or absent.
            with suppress(OSError, NotImplementedError):
                (locks := self._folder / "locks").mkdir(parents=True, exist_ok=True)
                locked.enter_context(FileLock(locks / f"{key}.lock"))
            if (stored := self.read(key)) is None:
                self.write(key, stored := build())
            return stored

    def read(self, key: str) -> bytes | None:
        """None if the entry is missing or damaged."""
        entry = self._disk.read(key) if self._disk else None
        return entry["bytes"].tobytes() if entry else None

    def write(self, key: str, data: bytes) -> None:
        try:
            if self._disk:
                self._disk.write(key, {"bytes": np.frombuffer(data, np.uint8)})
        except OSError as error:
            log.warning("TensorRT's engine was not cached, and will be built again: %s", error)
