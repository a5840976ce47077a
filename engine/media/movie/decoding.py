"""Exact frames in any order, from decoders that only go forward."""

import math
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, dropwhile
from pathlib import Path
from threading import Lock
from typing import Any

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media.movie.container import keep_only, open_input
from cleanplate.engine.media.movie.timeline import Timeline

_MOST_CURSORS = 6
"""A removal reads near the frame and at several distances from it, each place moving forward."""
_RECENT_BYTES = 128 << 20
"""Frames that were passed on the way are kept, or going backward would decode all of them again."""
_MOST_RECENT = 256


class Decoders:
    """Safe for any number of threads."""

    def __init__(self, path: Path, stream: Any, timeline: Timeline) -> None:
        self._path, self._stream_index, self._timeline = path, stream.index, timeline
        self._idle: list[_Cursor] = []
        self._recent: OrderedDict[int, Any] = OrderedDict()
        self._lock = Lock()
        self._independent = stream.codec_context.codec.intra_only
        # Where frames depend on each other, a second thread would only repeat the first's work.
        self._turn: AbstractContextManager[Any] = nullcontext() if self._independent else Lock()

    def frame(self, index: int) -> Any:
        tick = self._timeline.start(index)
        with self._turn:
            if tick in self._recent:
                return self._recent[tick]
            key = self._timeline.key_before(tick)
            cursor = self._take_cursor(key, tick)
            if not key <= cursor.reached < tick and cursor.reached != self._tick_before(index):
                cursor.seek(key, self._timeline)
            for frame in cursor.frames:
                cursor.reached = frame.pts
                if frame.pts >= key:
                    self._remember(frame)
                if frame.pts == tick:
                    with self._lock:
                        self._idle.append(cursor)
                    return frame
                if frame.pts > tick:
                    break
        raise CleanplateError("the frame is damaged")

    def _tick_before(self, index: int) -> int | None:
        return self._timeline.start(index - 1) if index else None

    def _take_cursor(self, key: int, tick: int) -> _Cursor:
        """The one that is nearest behind, else a new one, else that which has waited longest."""
        with self._lock:
            earliest = -math.inf if self._independent else self._timeline.key_before(key - 1)
            behind = [cursor for cursor in self._idle if earliest <= cursor.reached < tick]
            if behind or len(self._idle) >= _MOST_CURSORS:
                cursor = max(behind, key=lambda one: one.reached, default=self._idle[0])
                self._idle.remove(cursor)
                return cursor
        return _Cursor(self._path, self._stream_index)

    def _remember(self, frame: Any) -> None:
        # The decoder has concealed it, in this frame and in those that follow.
        if frame.is_corrupt or frame.decode_error_flags:
            raise CleanplateError("the frame, or one that it is predicted from, is damaged")
        if not self._independent:
            self._recent[frame.pts] = frame
            self._recent.move_to_end(frame.pts)
            size = sum(plane.buffer_size for plane in frame.planes)
            if len(self._recent) > min(_RECENT_BYTES // size, _MOST_RECENT):
                self._recent.popitem(last=False)


class _Cursor:
    def __init__(self, path: Path, stream_index: int) -> None:
        self._container = open_input(path)
        self._stream = self._container.streams[stream_index]
        self._stream.codec_context.thread_count = 1  # The host owns the threads.
        keep_only(self._container, [self._stream])
        self.frames: Iterator[Any] = iter(())
        self.reached: float = math.inf
        """The tick of the last frame that it gave."""

    def seek(self, key: int, timeline: Timeline) -> None:
        """A seek may land late where frames are reordered, so it is checked and tried earlier."""
        for target in (key, timeline.key_before(key - 1), int(timeline.keys[0]) - 1):
            self._container.seek(target, stream=self._stream)
            packets = self._container.demux(self._stream)
            first = next(packets)
            if first.size and first.pts <= key:
                break
        wanted = dropwhile(
            lambda packet: packet.size and packet.pts != key, chain([first], packets)
        )
        self.frames = (frame for packet in wanted for frame in packet.decode())
