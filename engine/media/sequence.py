"""Paths with a frame number in them."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

# A mark that runs into a word is text, as in logo@2x.png or take#3.png.
_FRAME_MARK = re.compile(r"(?:([#@]+)|%(\d*)d|\$F(\d?)|\$\{F(\d?)\})(?![^\W_]|[#@])")


@dataclass(frozen=True)
class FilePattern:
    folder: Path
    head: str
    padding: int
    tail: str

    @classmethod
    def of(cls, path: Path) -> "FilePattern | None":
        """None for a still. The last `####`, `@@@@`, `%04d` or `$F4` in the name is the frame."""
        marks = list(_FRAME_MARK.finditer(path.name))
        if not marks:
            return None
        mark = marks[-1]
        padding = len(mark[1]) if mark[1] else int(mark[2] or mark[3] or mark[4] or 1)
        return cls(path.parent, path.name[: mark.start()], padding, path.name[mark.end() :])

    def path(self, frame: int) -> Path:
        """As printf spells it: a minus sign counts towards the padding."""
        return self.folder / f"{self.head}{frame:0{self.padding}d}{self.tail}"

    def existing(self, frame: int) -> Path | None:
        return next((path for path in self._spellings(frame) if os.path.isfile(path)), None)

    def frames(self) -> list[int]:
        """Those on disk, in order."""
        names = set(_names_in(self.folder))
        numbered = re.compile(f"{re.escape(self.head)}(-?[0-9]+){re.escape(self.tail)}")
        found = {int(match[1]) for name in names if (match := numbered.fullmatch(name))}
        return sorted(f for f in found if any(path.name in names for path in self._spellings(f)))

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
    number = re.compile(r"[0-9]+(?=\.\w+$)")
    patterns = {number.sub(lambda m: "#" * len(m[0]), name) for name in _names_in(path.parent)}
    close = get_close_matches(path.name, sorted(patterns), 1, cutoff=0.3)
    return f"{problem}; did you mean {close[0]}?" if close else problem


def _names_in(folder: Path) -> list[str]:
    return os.listdir(folder) if os.path.isdir(folder) else []
