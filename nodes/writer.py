"""Saves a graph's result."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from fractions import Fraction
from pathlib import Path
from typing import Any

from pydantic import field_validator

from cleanplate.engine.contract.context import Context
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import Input, PortType
from cleanplate.engine.errors import CleanplateError, GraphError
from cleanplate.engine.media.colour import ColourSpace, named_space
from cleanplate.engine.media.conforming import with_selection
from cleanplate.engine.media.formats import EXR, Depth, format_of, is_movie
from cleanplate.engine.media.movie.codecs import Codec, Encoding
from cleanplate.engine.media.movie.container import pyav
from cleanplate.engine.media.movie.picture import Picture, make_picture, space_to_write
from cleanplate.engine.media.movie.timeline import parse_rate
from cleanplate.engine.media.movie.writing import movie_writer
from cleanplate.engine.media.sequence import FilePattern
from cleanplate.engine.media.writing import write_image
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.roto import picture_of
from cleanplate.engine.values.types import IMAGE, MATTE

# Other image inputs refuse a matte, which there is a plate and a mask swapped by mistake.
_WRITABLE = PortType(IMAGE.name, accepts={**IMAGE.accepts, MATTE.name: lambda matte: matte})


class Writer(Node):
    """Writes EXR, DPX, TIFF, PNG, JPEG, MOV or MP4, as like the source as the format allows."""

    inputs = {"source": Input(_WRITABLE, "What to write. A matte is an EXR's alpha, or else grey.")}

    path: Path
    """A file, or a sequence with ####, @@@@, %04d or $F4. Its extension picks the format."""
    depth: Depth | None = None
    """The depth of colour and alpha. By default, the source's."""
    compression: str | None = None
    """Such as zip, piz, dwaa:45 or jpeg:90. By default, the source's if it is lossless."""
    colour_space: str | None = None
    """The space to convert to. By default, the source's if it suits the format."""
    channels: tuple[str, ...] = ()
    """The channels and layers to write. By default, all."""
    codec: Codec | None = None
    """For a movie. By default prores in a MOV, and h264 in an MP4 unless the source needs hevc."""
    quality: str | None = None
    """A ProRes profile such as lt, hq or 4444; else a rate factor from 0 to 51, or lossless."""
    frame_rate: str | None = None
    """Such as 25 or 23.976, for a movie made from files. By default their header's, or else 24."""

    @field_validator("quality", "frame_rate", mode="before")
    @classmethod
    def _as_text(cls, value: object) -> object:
        return str(value).lower() if isinstance(value, str | int | float | Fraction) else value

    def time_domain(self, inputs: Sequence[range | None]) -> range | None:
        """Also where settings are checked, since it is asked before any pixel is read."""
        frames = super().time_domain(inputs)
        if self.colour_space:
            named_space(self.colour_space)
        if is_movie(self.path):
            self._check_movie_settings()
        else:
            self._check_file_settings(frames)
        return frames

    def files_written(self, frame: int) -> Sequence[Path]:
        pattern = FilePattern.of(self.path)
        return [pattern.path(frame) if pattern else self.path]

    def writes_in_order(self) -> bool:
        return is_movie(self.path)

    def check_frames(self, frames: Sequence[int]) -> None:
        if is_movie(self.path) and frames[-1] - frames[0] >= len(frames):
            raise GraphError(f"{self.path} is a movie, so its frames must have no gaps")

    def open_in_order(self, frames: Sequence[int]) -> AbstractContextManager[Callable[[Any], None]]:
        rate = parse_rate(self.frame_rate) if self.frame_rate else None
        return movie_writer(self._encoding, len(frames), rate)

    def render(self, ctx: Context) -> Picture | None:
        image, depth = ctx.fetch("source"), self.depth
        if isinstance(image, Matte):
            target = format_of(self.path)
            image = picture_of({"A" if target is EXR else "Y": image})
            depth = depth or target.matte_depth
        if self.channels:
            image = with_selection(image, self.channels)
        if is_movie(self.path):
            return self._picture(ctx, image)
        (path,) = self.files_written(ctx.frame)
        compression = self.compression and self.compression.lower()
        self._announce(ctx, write_image(image, path, depth, compression, self.colour_space))
        return None

    @property
    def _encoding(self) -> Encoding:
        return Encoding(self.path, self.codec, self.quality, self.depth)

    def _picture(self, ctx: Context, image: Image) -> Picture:
        chosen = None if self.colour_space else space_to_write(image)
        self._announce(ctx, chosen)
        space = named_space(self.colour_space) if self.colour_space else chosen
        picture = make_picture(image, self._encoding, space)
        had, has = picture.source.movie.layout.bits if picture.source else 0, picture.layout.bits
        if had > has and not self.depth:
            ctx.note(f"{picture.codec} is written with {has} of the source's {had} bits")
        return picture

    def _announce(self, ctx: Context, chosen: ColourSpace | None) -> None:
        if chosen:
            ctx.note(f"writing {self.path.name} as {chosen.name}; set colour_space for another")

    def _check_movie_settings(self) -> None:
        pyav()
        if FilePattern.of(self.path):
            raise CleanplateError(f"{self.path} is a movie, so its name takes no frame number")
        if self.compression:
            raise CleanplateError("a movie takes codec and quality, not compression")
        if self.frame_rate:
            parse_rate(self.frame_rate)
        self._encoding.check()

    def _check_file_settings(self, frames: range | None) -> None:
        target = format_of(self.path)
        if self.codec or self.quality or self.frame_rate:
            raise CleanplateError("codec, quality and frame_rate are for a .mov or an .mp4")
        if self.depth:
            target.check_depth(self.depth)
        if self.compression:
            target.check_compression(self.compression.lower())
        if frames and len(frames) > 1 and not FilePattern.of(self.path):
            raise CleanplateError(
                f"{self.path} is one file, for frames {frames[0]}-{frames[-1]}; "
                f"give it a frame number, as in {self.path.stem}.####{self.path.suffix}"
            )
