"""Brings image files and movies into a graph."""

import os
import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

from pydantic import PrivateAttr, field_validator

from cleanplate.engine.contract.context import Context
from cleanplate.engine.contract.node import Node
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media.colour import ColourSpace, named_space
from cleanplate.engine.media.formats import is_movie
from cleanplate.engine.media.movie.reading import Movie
from cleanplate.engine.media.proxy import scaled
from cleanplate.engine.media.reading import read_image
from cleanplate.engine.media.sequence import FilePattern, nothing_found
from cleanplate.engine.media.stores import ArrayStore
from cleanplate.engine.schedule.frames import describe_frames
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region
from cleanplate.engine.values.types import IMAGE

_WIDEST_GAP = 1000
"""Beyond this a file is taken for a stray, and refused before all those frames are planned."""


class Reader(Node):
    """Reads a sequence of image files, a MOV or MP4 movie, or a still that serves every frame."""

    outputs = {"image": IMAGE}

    path: Path
    """A file, or a sequence with ####, @@@@, %04d or $F4 for the frame number."""
    colour_space: str | None = None
    """The files' colour space in the OpenColorIO config. By default it is detected."""
    missing: Literal["error", "hold", "black"] = "error"
    """What a missing frame gives: an error, the last frame before it, or black."""
    frames: str | None = None
    """The first and last frame, as in 1001-1048. By default, those on disk."""
    first_frame: int | None = None
    """The number of a movie's first frame. By default, 1."""

    _movie: Movie | None = PrivateAttr(None)
    """Its index and decoders, which all frames share."""
    _on_disk: Sequence[int] = PrivateAttr(())
    """The files' frames, or each missing one would list the folder again."""
    _doubt: str | None = PrivateAttr(None)
    """Why the files that were found may not be those that were meant."""

    @field_validator("frames", mode="before")
    @classmethod
    def _check_frames(cls, value: object) -> str | None:
        if value is None:
            return None
        _frame_range(str(value))
        return str(value)

    def time_domain(self, inputs: Sequence[range | None]) -> range | None:
        if self.colour_space:
            named_space(self.colour_space)
        pattern = self._pattern()
        if not pattern and not os.path.isfile(self.path):
            raise CleanplateError(nothing_found(self.path))
        on_disk = None
        if is_movie(self.path):
            self._movie = Movie(self.path)
            on_disk = self._frames_in(self._movie)
        elif self.first_frame is not None:
            raise CleanplateError("first_frame is for a movie; files keep their own numbers")
        elif pattern:
            on_disk = self._extent(pattern)
        elif sequence := FilePattern.around(self.path):
            self._doubt = f"{self.path.name} is one still; for its sequence, give {sequence.name}"
        return _frame_range(self.frames) if self.frames else on_disk

    def files_read(self, frame: int) -> Sequence[Path]:
        return [self._file(frame)[0]]

    def region_of_definition(self, ctx: Context) -> Region:
        return self.render(ctx).data_window

    def render(self, ctx: Context) -> Image:
        def announce(space: ColourSpace) -> None:
            ctx.note(f"assuming {self.path.name} is {space.name}; set colour_space if it is not")

        if self._movie:
            frames = self._frames_in(self._movie)
            present = ctx.frame in frames
            if not present and self.missing == "error":
                raise _absent(f"{self.path} has only frames {frames[0]}-{frames[-1]}")
            held = min(max(ctx.frame, frames[0]), frames[-1])
            position, index = ctx.frame - self._first, held - self._first
            image = self._movie.image(position, index, self.colour_space, ctx.memo)
        else:
            path, present = self._file(ctx.frame)
            if not present and self.missing == "error":
                raise _absent(f"{path} is {self._why_absent(ctx)}")
            image = read_image(path, self.colour_space, ctx.memo)
        for doubt in filter(None, (self._doubt, self._turned(image))):
            ctx.note(doubt)
        image = scaled(replace(image, on_assumed=announce), ctx.scale, ctx.memo)
        return image if present or self.missing == "hold" else _blacked(image)

    def _why_absent(self, ctx: Context) -> str:
        if not self._allows(ctx.frame):
            return f"outside the frames {self.frames}"
        on_disk = pattern.frames() if (pattern := self._pattern()) else []
        return f"missing, as the sequence has frames {_listed(on_disk)}"

    def _pattern(self) -> FilePattern | None:
        """A file's own name may have a mark in it."""
        pattern = None if is_movie(self.path) else FilePattern.of(self.path)
        return None if pattern and os.path.isfile(self.path) and not pattern.frames() else pattern

    def _turned(self, image: Image) -> str | None:
        header = image.parts[0].metadata
        if header is None or header.get_int_attribute("Orientation", 1) <= 1:
            return None
        return f"viewers turn or flip {self.path.name}, but its pixels are used as they are stored"

    def _extent(self, pattern: FilePattern) -> range:
        on_disk = self._on_disk = self._frames_on_disk(pattern)
        extent = range(on_disk[0], on_disk[-1] + 1)
        if self.frames:
            return extent
        if self.missing == "error" and any(b - a > _WIDEST_GAP for a, b in pairwise(on_disk)):
            raise CleanplateError(
                f"{self.path} has frames {_listed(on_disk)}; "
                "move the stray files away, or set frames or missing"
            )
        if left_out := pattern.near_misses(extent):
            self._doubt = f"{left_out[0]} is left out, as it is not spelled like {self.path.name}"
        return extent

    @property
    def _first(self) -> int:
        return 1 if self.first_frame is None else self.first_frame

    def _frames_in(self, movie: Movie) -> range:
        own = range(self._first, self._first + len(movie.timeline))
        asked = _frame_range(self.frames) if self.frames else own
        if allowed := range(max(own.start, asked.start), min(own.stop, asked.stop)):
            return allowed
        raise CleanplateError(f"{self.path} has frames {own[0]}-{own[-1]}, not {self.frames}")

    def _file(self, frame: int) -> tuple[Path, bool]:
        """The file that gives this frame's pixels or header, and whether it is the frame's own."""
        if not (pattern := self._pattern()):
            return self.path, True
        if self._allows(frame) and (own := pattern.existing(frame)):
            return own, True
        if self.missing != "error":
            on_disk = self._on_disk or self._frames_on_disk(pattern)
            frame = on_disk[max(bisect_left(on_disk, frame) - 1, 0)]
        return pattern.existing(frame) or pattern.path(frame), False

    def _allows(self, frame: int) -> bool:
        return not self.frames or frame in _frame_range(self.frames)

    def _frames_on_disk(self, pattern: FilePattern) -> list[int]:
        try:
            found = pattern.frames()
        except OSError as error:
            raise CleanplateError(f"cannot list {pattern.folder}: {error.strerror}") from error
        if not found:
            raise CleanplateError(nothing_found(self.path))
        if allowed := list(filter(self._allows, found)):
            return allowed
        raise CleanplateError(f"{self.path} has frames {found[0]}-{found[-1]}, not {self.frames}")


def _listed(frames: Sequence[int]) -> str:
    listed = describe_frames(frames).split(",")
    return ",".join(listed if len(listed) <= 8 else [*listed[:4], "...", *listed[-3:]])


def _absent(problem: str) -> CleanplateError:
    return CleanplateError(f"{problem}; set missing to hold or black to go on")


def _frame_range(text: str) -> range:
    match = re.fullmatch(r"\s*(-?[0-9]+)\s*(?:-\s*(-?[0-9]+)\s*)?", text)
    if match and (frames := range(int(match[1]), int(match[2] or match[1]) + 1)):
        return frames
    raise ValueError(f"'{text}' is not a first and last frame, as in 1001-1048")


def _blacked(image: Image) -> Image:
    parts = []
    for part in image.parts:
        channels = [replace(c, store=ArrayStore.blank(c.type), index=0) for c in part.channels]
        parts.append(replace(part, channels=tuple(channels)))
    return replace(image, parts=tuple(parts))
