"""Paths with a frame number in them."""

import os
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

# A mark that runs into a word is text, as in logo@2x.png or take#3.png.
_FRAME_MARK = re.compile(r"(?:([#@]+)|%(\d*)d|\$F(\d?)|\$\{F(\d?)\})(?![^\W_]|[#@])")
_FRAME_NUMBER = re.compile(r"[0-9]+(?=\.\w+$)")


@dataclass(frozen=True)
class FilePattern:
    folder: Path
    head: str
    padding: int
    tail: str

    @classmethod
    def of(cls, path: Path) -> FilePattern | None:
        """None for a still. The last `####`, `@@@@`, `%04d` or `$F4` in the name is the frame."""
        marks = list(_FRAME_MARK.finditer(path.name))
        if not marks:
            return None
        mark = marks[-1]
        padding = len(mark[1]) if mark[1] else int(mark[2] or mark[3] or mark[4] or 1)
        return cls(path.parent, path.name[: mark.start()], padding, path.name[mark.end() :])

    @classmethod
    def around(cls, still: Path) -> FilePattern | None:
        """The sequence that one numbered file is part of, if a frame before or after it exists."""
        if not (number := _FRAME_NUMBER.search(still.name)):
            return None
        head, tail = still.name[: number.start()], still.name[number.end() :]
        pattern = cls(still.parent, head, len(number[0]), tail)
        return pattern if any(pattern.existing(int(number[0]) + s) for s in (-1, 1)) else None

    @property
    def name(self) -> str:
        return f"{self.head}{'#' * self.padding}{self.tail}"

    def path(self, frame: int) -> Path:
        """As printf spells it: a minus sign counts towards the padding."""
        return self.folder / f"{self.head}{frame:0{self.padding}d}{self.tail}"

    def existing(self, frame: int) -> Path | None:
        return next((path for path in self._spellings(frame) if os.path.isfile(path)), None)

    def frames(self) -> list[int]:
        """Those on disk, in order."""
        names = set(_names_in(self.folder))
        found = set(self._numbered(names).values())
        return sorted(f for f in found if any(path.name in names for path in self._spellings(f)))

    def near_misses(self, frames: range) -> list[str]:
        """Files that would lengthen a sequence of these frames, but for their padding or case."""
        numbered = self._numbered(_names_in(self.folder)).items()
        return sorted(name for name, frame in numbered if frame in (frames.start - 1, frames.stop))

    def _numbered(self, names: Iterable[str]) -> dict[str, int]:
        loosely = re.compile(f"{re.escape(self.head)}(-?[0-9]+){re.escape(self.tail)}", re.I)
        return {name: int(match[1]) for name in names if (match := loosely.fullmatch(name))}

    def _spellings(self, frame: int) -> list[Path]:
        """Some programs put the minus sign before the padded number."""
        signed = self.folder / f"{self.head}-{-frame:0{self.padding}d}{self.tail}"
        return [self.path(frame), signed] if frame < 0 else [self.path(frame)]


def nothing_found(path: Path) -> str:
    """A message for a path that matches no file, with the nearest thing that its folder has."""
    from difflib import get_close_matches

    if not os.path.isdir(path.parent):
        return f"no file matches {path}: there is no folder {path.parent}"
    if os.path.isdir(path):
        path, problem = path / "####", f"{path} is a folder, not a file or a sequence"
    else:
        problem = f"no file matches {path}"
    names = _names_in(path.parent)
    patterns = {_FRAME_NUMBER.sub(lambda m: "#" * len(m[0]), name) for name in names}
    close = get_close_matches(path.name, sorted(patterns), 1, cutoff=0.3)
    spellings = {path.name, *close}
    if len({unicodedata.normalize("NFC", name) for name in spellings}) < len(spellings):
        return f"{problem}; on disk its accents are encoded another way, as {close[0]!a}"
    return f"{problem}; did you mean {close[0]}?" if close else problem


def _names_in(folder: Path) -> list[str]:
    return os.listdir(folder) if os.path.isdir(folder) else []
