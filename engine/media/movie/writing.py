"""Encodes pictures into a movie, with the timing and sound of their source."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media.atomic import atomic_path
from cleanplate.engine.media.movie.codecs import Encoding
from cleanplate.engine.media.movie.container import explained, open_input, pyav
from cleanplate.engine.media.movie.orientation import Orientation
from cleanplate.engine.media.movie.picture import Picture
from cleanplate.engine.media.movie.reading import Movie
from cleanplate.engine.media.movie.sound import Sound
from cleanplate.engine.media.movie.timeline import Timeline

USUAL_RATE = Fraction(24)

_ABOUT_THE_FILE = ("major_brand", "minor_version", "compatible_brands", "encoder", "timecode")
_FINEST_CLOCK = 1_000_000


@contextmanager
def movie_writer(
    encoding: Encoding, count: int, rate: Fraction | None
) -> Iterator[Callable[[Picture], None]]:
    """Gives the function that appends each of `count` pictures. The first one sets the format."""
    failure = f"cannot write {encoding.path}"
    with ExitStack() as stack:
        with explained(failure):
            temporary = stack.enter_context(atomic_path(encoding.path))
            temporary.touch()
        reel: _Reel | None = None

        def append(picture: Picture) -> None:
            nonlocal reel
            with explained(failure):
                reel = reel or _Reel(temporary, encoding, picture, count, rate, stack)
                reel.append(picture)

        yield append
        with explained(failure):
            if reel:
                reel.finish()
            stack.close()


class _Reel:
    def __init__(
        self,
        path: Path,
        encoding: Encoding,
        first: Picture,
        count: int,
        rate: Fraction | None,
        stack: ExitStack,
    ) -> None:
        movie = first.source and first.source.movie
        if movie and rate:
            raise CleanplateError(f"{movie.path} has its own timing, so frame_rate cannot be set")
        timeline = movie.timeline if movie else Timeline.steady(rate or first.rate or USUAL_RATE)
        self._timeline, self._layout = timeline, first.layout
        self._position = start = first.source.position if first.source else 0
        # A whole movie keeps even a late start. A part of one starts at zero.
        self._origin = timeline.start(start) if start else 0
        self._lengths: dict[int, int] = {}
        self._sound: Sound | None = None

        kind = "mov" if encoding.path.suffix.lower() == ".mov" else "mp4"
        self._file = pyav().open(str(path.absolute()), "w", format=kind)
        stack.callback(self._abandon)
        self._stream = self._add_stream(encoding, first)
        if movie:
            tick = timeline.time_base
            self._sound = Sound(
                stack.enter_context(open_input(movie.path)),
                self._file,
                self._origin * tick if start else None,
                timeline.start(start + count) * tick if start + count < len(timeline) else None,
            )
            self._copy_metadata(movie, from_start=not start)
        self._set_options()

    def append(self, picture: Picture) -> None:
        layout, ours = picture.layout, self._layout
        if layout.window != ours.window:
            raise CleanplateError(
                f"this frame is {layout.width}x{layout.height}, "
                f"but the movie is {ours.width}x{ours.height}"
            )
        if layout != ours:
            raise CleanplateError("this frame's channels or colour space are not the first one's")
        start, end = (self._timeline.start(self._position + i) - self._origin for i in (0, 1))
        self._position += 1
        self._lengths[start] = end - start
        frame = picture.frame
        frame.pts, frame.duration, frame.time_base = start, end - start, self._timeline.time_base
        self._tag(frame)
        frame.chroma_location = ours.tags.siting
        self._mux(self._stream.encode(frame))

    def finish(self) -> None:
        self._mux(self._stream.encode(None))
        if self._sound:
            self._sound.copy_until(math.inf)
        self._file.close()

    def _abandon(self) -> None:
        with suppress(pyav().FFmpegError):  # The error that led here says more.
            self._file.close()

    def _mux(self, packets: list[Any]) -> None:
        for packet in packets:
            packet.duration = self._lengths.pop(packet.pts)
            if self._sound:
                self._sound.copy_until(packet.dts * self._timeline.time_base)
            self._file.mux(packet)

    def _add_stream(self, encoding: Encoding, first: Picture) -> Any:
        layout = first.layout
        name, options = encoding.encoder(first.codec, layout, self._timeline.is_steady)
        stream = self._file.add_stream(name, self._timeline.rate, options)
        encoder = stream.codec_context
        encoder.width, encoder.height = layout.width, layout.height
        encoder.pix_fmt = layout.pixel_format
        encoder.thread_count = 1  # Any other number would change the bytes.
        encoder.time_base = stream.time_base = self._timeline.time_base
        encoder.sample_aspect_ratio = first.pixel_aspect
        encoder.chroma_sample_location = layout.tags.siting
        self._tag(encoder)
        if first.codec == "hevc":
            encoder.codec_tag = "hvc1"  # Apple's players refuse the default.
        if first.orientation != Orientation():
            stream.set_display_matrix(first.orientation.matrix)
        return stream

    def _tag(self, target: Any) -> None:
        tags = self._layout.tags
        target.color_primaries, target.color_trc = tags.primaries, tags.transfer
        target.colorspace, target.color_range = tags.matrix, tags.range

    def _copy_metadata(self, movie: Movie, from_start: bool) -> None:
        kept = {key: text for key, text in movie.metadata.items() if key not in _ABOUT_THE_FILE}
        self._file.metadata.update(kept)
        if movie.timecode and from_start:
            self._stream.metadata["timecode"] = movie.timecode

    def _set_options(self) -> None:
        clocks = [stream.time_base.denominator for stream in self._file.streams]
        # Edits are timed by the file's clock, and must fall on a tick of every track's.
        shared = math.lcm(*clocks)
        # Apple's keys have dots, and need a kind of tag that hides the usual ones from players.
        any_keys = "+use_metadata_tags" * any("." in key for key in self._file.metadata)
        self._file.container_options.update(
            movflags=f"+faststart+write_colr{any_keys}",
            video_track_timescale=str(clocks[0]),
            movie_timescale=str(shared if shared <= _FINEST_CLOCK else clocks[0]),
        )
