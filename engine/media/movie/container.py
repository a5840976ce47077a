"""Opens movie files. PyAV is imported here first, when a movie is met."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cleanplate.engine.errors import CleanplateError


def pyav() -> Any:
    try:
        import av
    except ImportError as error:
        raise CleanplateError(
            'movies need PyAV: in a clone of Cleanplate, run pip install ".[movie]"'
        ) from error
    return av


def open_input(path: Path) -> Any:
    """Always as MOV or MP4. A format that was guessed could be a list of other files to open."""
    return pyav().open(str(path.absolute()), format="mov")


def keep_only(container: Any, streams: list[Any]) -> None:
    """The packets of other streams are then not read from the disk."""
    for stream in container.streams:
        if stream.index not in [kept.index for kept in streams]:
            stream.discard = pyav().stream.Discard.all


@contextmanager
def explained(failure: str) -> Iterator[None]:
    """Puts `failure`, such as "cannot read a.mov", before the cause of any error."""
    av = pyav()
    try:
        yield
    except av.InvalidDataError as error:
        raise CleanplateError(f"{failure}: the file is damaged, cut short or no movie") from error
    except (av.FFmpegError, OSError) as error:
        raise CleanplateError(f"{failure}: {error.strerror}") from error
    except CleanplateError as error:
        raise CleanplateError(f"{failure}: {error}") from error
