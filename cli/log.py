"""Writes lines for people to read."""

import sys
from contextlib import suppress


def write_log(text: str) -> None:
    """A log on a full disk, or a pipe that has closed, is no reason to lose a render."""
    # sys.stderr is looked up each time: progress bars replace it, to keep lines above them.
    with suppress(OSError):
        sys.stderr.write(text)
