"""Copies a movie's sound, packet by packet."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media.movie.container import keep_only

_LEAD_IN = Fraction(1, 10)
"""Seconds of sound that are kept before a cut, and hidden. A decoder needs them to settle."""
_ONLY_IN_MP4 = ("flac", "opus", "truehd")


class Sound:
    """Every track of `source` from `start` to `end`, in seconds. None is that end of the file."""

    def __init__(
        self, source: Any, output: Any, start: Fraction | None, end: Fraction | None
    ) -> None:
        self.tracks = {track.index: _copy_of(track, output) for track in source.streams.audio}
        self._output = output
        self._packets = self._trimmed(source, start, end) if self.tracks else iter(())
        self._reached: Fraction | float = -math.inf

    def copy_until(self, seconds: Fraction | float) -> None:
        while self._reached < seconds and (packet := next(self._packets, None)) is not None:
            self._reached = packet.pts * packet.time_base
            packet.stream = self.tracks[packet.stream.index]
            self._output.mux(packet)

    def _trimmed(self, source: Any, start: Fraction | None, end: Fraction | None) -> Iterator[Any]:
        tracks = list(source.streams.audio)
        keep_only(source, tracks)
        for packet in source.demux(tracks):
            if not packet.size:
                continue
            track = packet.stream
            tick = Fraction(track.time_base.numerator, track.time_base.denominator)
            first = track.start_time or 0
            last = first + track.duration if track.duration else math.inf
            if end is not None:
                last = min(last, round(end / tick))
            is_early = (
                start is not None and (packet.pts + packet.duration) * tick < start - _LEAD_IN
            )
            if is_early or packet.pts >= last or (packet.is_discard and packet.pts >= first):
                continue
            packet.duration = min(packet.duration, last - packet.pts)
            packet.pts = packet.dts = packet.pts - round((start or 0) / tick)
            yield packet


def _copy_of(track: Any, output: Any) -> Any:
    codec = track.codec_context.codec.canonical_name if track.codec_context else "unknown"
    is_mov = output.format.name == "mov"
    try:
        if is_mov and codec in _ONLY_IN_MP4:
            raise ValueError(codec)
        copy = output.add_stream_from_template(track, opaque=True)
    except ValueError as error:
        other = ".mp4" if is_mov else ".mov"
        raise CleanplateError(
            f"it cannot hold the source's {codec} sound; write {other}"
        ) from error
    copy.metadata.update(track.metadata)
    copy.disposition, copy.time_base = track.disposition, track.time_base
    return copy
