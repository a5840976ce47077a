"""When each frame of a movie is shown, and where decoding it must start."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cleanplate.engine.errors import CleanplateError


@dataclass(frozen=True, eq=False)
class Timeline:
    time_base: Fraction
    """Seconds in a tick."""
    edges: NDArray[np.int64]
    """The tick at which each frame starts, and then that at which the last one ends."""
    keys: NDArray[np.int64]
    """The ticks of key frames. An edit may hide some of them, before the first frame."""

    @classmethod
    def steady(cls, rate: Fraction) -> Timeline:
        # Players want a finer clock than 24 ticks a second.
        finer = 1 if rate.numerator >= 10000 else 1000
        edges = np.array([0, rate.denominator * finer])
        return cls(Fraction(1, rate.numerator * finer), edges, edges[:1])

    @classmethod
    def of(cls, container: Any, stream: Any) -> Timeline:
        entries = stream.index_entries
        if len(entries) and entries[-1].pos + entries[-1].size > container.size:
            raise CleanplateError("the file is cut short")
        # Frames that are stored in order are timed by the index, so a large file is not read.
        if stream.codec_context.codec.intra_only and len(entries) == stream.frames:
            rows = [(entry.timestamp, True, entry.is_discard) for entry in entries]
        else:
            packets = (packet for packet in container.demux(stream) if packet.size)
            rows = [(packet.pts, packet.is_keyframe, packet.is_discard) for packet in packets]
        ticks, is_key, is_hidden = np.array(rows, np.int64).reshape(-1, 3).T
        starts, keys = np.sort(ticks[is_hidden == 0]), np.sort(ticks[is_key == 1])
        if not (starts.size and keys.size):
            raise CleanplateError("it has no frames")
        if (np.diff(starts) == 0).any():
            raise CleanplateError("two of its frames have the same timestamp")
        end = (stream.start_time or 0) + (stream.duration or 0)
        if end <= starts[-1]:
            end = starts[-1] + (starts[-1] - starts[-2] if starts.size > 1 else 1)
        time_base = Fraction(stream.time_base.numerator, stream.time_base.denominator)
        return cls(time_base, np.append(starts, end), keys)

    def __len__(self) -> int:
        return len(self.edges) - 1

    @property
    def rate(self) -> Fraction:
        """That of most frames."""
        lengths = np.sort(np.diff(self.edges))
        return 1 / (int(lengths[(len(lengths) - 1) // 2]) * self.time_base)

    @property
    def is_steady(self) -> bool:
        return not np.diff(self.edges, 2).any()

    def start(self, index: int) -> int:
        """Past either end, frames are as long as the frame at that end."""
        nearest = min(max(index, 0), len(self) - 1)
        start, end = self.edges[nearest : nearest + 2]
        return int(start + (index - nearest) * (end - start))

    def key_before(self, tick: int) -> int:
        """By the time shown, so the frames that lead an open group start from the group before."""
        return int(self.keys[max(int(self.keys.searchsorted(tick, "right")) - 1, 0)])


def parse_rate(text: str) -> Fraction:
    """23.976 and 29.97 are short for rates over 1001."""
    match = re.fullmatch(r"\s*([0-9]{1,6}(?:\.[0-9]{1,17}|/[1-9][0-9]{0,5})?)\s*", text)
    if not (match and 0.01 <= (rate := Fraction(match[1])) <= 1000):
        raise CleanplateError(f"'{text}' is not a frame rate, such as 25, 23.976 or 30000/1001")
    slowed = Fraction(1000 * math.ceil(rate), 1001)
    is_short = rate.denominator > 1 and abs(rate - slowed) < 0.005
    return slowed if is_short else rate.limit_denominator(1001)
