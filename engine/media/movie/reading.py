"""A movie, and its frames as images."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media.colour import ColourSpace, named_space
from cleanplate.engine.media.depth import Samples, StoredType, from_float
from cleanplate.engine.media.file_store import Memo
from cleanplate.engine.media.formats import MOVIE
from cleanplate.engine.media.movie.container import explained, keep_only, open_input, pyav
from cleanplate.engine.media.movie.decoding import Decoders
from cleanplate.engine.media.movie.orientation import Orientation
from cleanplate.engine.media.movie.planes import PixelFormat, Planes
from cleanplate.engine.media.movie.timeline import Timeline
from cleanplate.engine.media.part import Channel, Part
from cleanplate.engine.media.reading import check_size
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region

if TYPE_CHECKING:
    from OpenImageIO import ImageSpec


class Movie:
    def __init__(self, path: Path) -> None:
        self.path = path
        with explained(f"cannot read {path}"), open_input(path) as container:
            stream = _picture_stream(container)
            check_size(Region(0, 0, stream.codec_context.width, stream.codec_context.height))
            keep_only(container, [stream])
            self.codec: str = stream.codec_context.codec.canonical_name
            self.metadata: dict[str, str] = dict(container.metadata)
            self.timecode: str | None = stream.metadata.get("timecode")
            self.timeline = Timeline.of(container, stream)
            self.decoders = Decoders(path, stream, self.timeline)
            first = self.decoders.frame(0)
            self.layout, self.orientation = PixelFormat.of(first), Orientation.of(first)
            self._header = self._make_header(float(stream.sample_aspect_ratio or 1))
        height, width = self.layout.window.shape[:: -1 if self.orientation.swapped else 1]
        self.window = Region(0, 0, width, height)

    def image(self, position: int, index: int, colour_space: str | None, memo: Memo) -> Image:
        """The pixels of frame `index`, at the time of frame `position`. Both count from 0."""

        @cache
        def find_colour_space() -> ColourSpace:
            return named_space(colour_space) if colour_space else self.layout.tags.space()

        frame = MovieFrame(self, position, index, memo)
        names = "RGBA" if self.layout.has_alpha else "RGB"
        channels = tuple(Channel(name, frame.type, frame, i) for i, name in enumerate(names))
        window = self.window
        part = Part(window, window, channels, self._header, movie_frame=frame)
        return Image((part,), find_colour_space, str(self.path), MOVIE.name, straight_alpha=True)

    def _make_header(self, pixel_aspect: float) -> ImageSpec:
        import OpenImageIO as oiio

        header, rate = oiio.ImageSpec(), self.timeline.rate
        header.attribute("FramesPerSecond", oiio.TypeRational, (rate.numerator, rate.denominator))
        header.attribute(
            "PixelAspectRatio", pixel_aspect ** (-1 if self.orientation.swapped else 1)
        )
        return header


@dataclass(frozen=True, eq=False)
class MovieFrame:
    """A store. The cache holds the planes, a quarter of the size of RGB, and a read converts."""

    movie: Movie
    position: int
    index: int
    memo: Memo
    nbytes: int = 0

    @property
    def type(self) -> StoredType:
        """Floats, for what is brighter than white. Half tells all codes of 10 bits apart."""
        return np.dtype(np.float16 if self.movie.layout.bits <= 10 else np.float32)

    def read(self, channels: range, region: Region, keep: bool) -> Samples:
        movie = self.movie
        planes = self.planes() if keep else self._decode()
        stored = movie.orientation.stored_region(region, movie.window)
        values = from_float(movie.layout.to_rgb(planes, stored), self.type)
        return movie.orientation.shown(values)[..., channels.start : channels.stop]

    def planes(self) -> Planes:
        planes: Planes = self.memo("planes", self._decode)
        return planes

    def _decode(self) -> Planes:
        layout = self.movie.layout
        with explained(f"cannot read {self.movie.path}"):
            frame = self.movie.decoders.frame(self.index)
            if (frame.width, frame.height) != (layout.width, layout.height):
                raise CleanplateError(
                    f"its size changes from {layout.width}x{layout.height} "
                    f"to {frame.width}x{frame.height}"
                )
            return layout.copied_from(frame)


def _picture_stream(container: Any) -> Any:
    for stream in container.streams.video:
        if not stream.disposition & pyav().stream.Disposition.attached_pic:
            if stream.codec_context is None:
                raise CleanplateError("FFmpeg has no decoder for its picture")
            return stream
    raise CleanplateError("it has no picture")
