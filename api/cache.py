"""Looking after the disk cache."""

from pathlib import Path

from cleanplate.engine.cache.folder import CacheFolder
from cleanplate.engine.schedule.settings import Settings


def cache_folder(cache: Path | str | None = None) -> CacheFolder:
    """The folder that a render with this `cache` option uses."""
    return CacheFolder(Settings(cache=cache).cache_folder)
