"""Files that are either complete or absent."""

import errno
import hashlib
import os
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cleanplate.engine.errors import CleanplateError

PARTIAL = ".partial"


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A hidden name to write to, which becomes `path` if the block succeeds. Makes folders."""
    check_writable(path.parent)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{_prefix(path)}-{secrets.token_hex(8)}{PARTIAL}")
    before = _identity(path)
    try:
        yield temporary
        try:
            temporary.replace(path)
        except FileNotFoundError:
            # A writer that finished the same file first may have taken ours for a leftover.
            if _identity(path) in (before, None):
                raise
    finally:
        temporary.unlink(missing_ok=True)


def write_file(path: Path, content: bytes) -> None:
    try:
        with atomic_path(path) as temporary:
            temporary.write_bytes(content)
    except OSError as error:
        raise CleanplateError(f"cannot write {path}: {error.strerror}") from error


def check_writable(folder: Path) -> None:
    """Raises `OSError` if no file could be made there. The folder need not exist yet."""
    nearest = next(f for f in (folder, *folder.absolute().parents) if os.path.exists(f))
    if not os.path.isdir(nearest):
        raise OSError(errno.ENOTDIR, f"{nearest} is not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise OSError(errno.EACCES, f"{nearest} is read-only")


class Leftovers:
    """What killed writers left beside some paths. Make it before writing them."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._found: dict[tuple[Path, str], list[str]] = defaultdict(list)
        for folder in {path.parent for path in paths}:
            with suppress(OSError):
                for name in os.listdir(folder):
                    if name.endswith(PARTIAL):
                        self._found[folder, name.partition("-")[0]].append(name)

    def __contains__(self, path: Path) -> bool:
        return (path.parent, _prefix(path)) in self._found

    def remove(self, path: Path) -> None:
        """Only once `path` is written: a writer that is still alive then loses nothing."""
        for name in self._found.get((path.parent, _prefix(path)), ()):
            with suppress(OSError):
                path.with_name(name).unlink()


def _prefix(path: Path) -> str:
    return "." + hashlib.blake2b(os.fsencode(path.name), digest_size=8).hexdigest()


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_mtime_ns
    return None
