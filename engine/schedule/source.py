"""A source is anything with a value on each frame: an output, a conversion or a pass."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from cleanplate.engine.cache.digest import digest
from cleanplate.engine.contract.ports import PortType
from cleanplate.engine.schedule.frames import Frames
from cleanplate.engine.schedule.workspace import Workspace
from cleanplate.engine.values.region import Region

SHORT_SPAN = 32
_MOST_NEEDS = 256
"""Frames whose needs are remembered. For a whole long shot they would outweigh the cache."""

Needed = Mapping[str, Sequence[tuple["Source", Frames]]]
"""For each input or pass that was declared: its connections, and the frames of each."""


class Source(ABC):
    persistent = False

    def __init__(self, workspace: Workspace, node: str, label: str) -> None:
        self.workspace = workspace
        self.node = node
        self.label = label
        self.prepared: set[int] = set()
        """Frames whose analysis has been run, so that evaluating one is a small job."""
        self.serves_other_frames = False
        """Whether anything has needed it on a frame other than its own."""
        self._needs: dict[int, Needed] = {}
        self._keys: dict[int, str] = {}
        self._span_keys: dict[range, str] = {}

    @abstractmethod
    def canonical(self, frame: int) -> int:
        """The frame that stands for this one. A still has one for all."""

    @abstractmethod
    def allowed(self, frame: int, shot: range) -> range:
        """The frames that a node over `shot` may need of this source on `frame`."""

    @abstractmethod
    def value(self, frame: int, region: Region | None = None) -> Any: ...

    @abstractmethod
    def _find_needs(self, frame: int, planning: bool) -> Needed: ...

    @abstractmethod
    def _derive_key(self, frame: int) -> str: ...

    def with_prerequisites(self, frames: Iterable[int]) -> Iterable[int]:
        """The frames of this source that are evaluated to get `frames`, in order."""
        return sorted({self.canonical(frame) for frame in frames})

    def needs(self, frame: int, planning: bool = False) -> Needed:
        frame = self.canonical(frame)
        if (needs := self._needs.get(frame)) is None:
            if len(self._needs) >= _MOST_NEEDS:
                self._needs.clear()
            needs = self._needs[frame] = self._find_needs(frame, planning)
            for source, frames in chain.from_iterable(needs.values()):
                if len(frames) > (frame in frames):
                    source.serves_other_frames = True
        return needs

    def key(self, frame: int) -> str:
        """Covers everything that the value depends on."""
        if (key := self._keys.get(frame)) is None:
            canonical = self.canonical(frame)
            key = self._derive_key(frame) if canonical == frame else self.key(canonical)
            self._keys[frame] = key
        return key

    def _needs_key(self, frame: int) -> str:
        keys = []
        for name, connections in sorted(self.needs(frame).items()):
            for source, frames in connections:
                keys.append((name, source._frames_key(frames)))
        return digest(keys)

    def _frames_key(self, frames: Frames) -> str:
        if not isinstance(frames, range) or len(frames) <= SHORT_SPAN:
            return digest([(frame, self.key(frame)) for frame in sorted(frames)])
        if (key := self._span_keys.get(frames)) is None:
            # Cutting at the roundest frame lets overlapping ranges share most of their parts.
            bit = max(((frames[0] ^ frames[-1]).bit_length() - 1), 0)
            cut = 0 if frames[0] < 0 <= frames[-1] else frames[-1] >> bit << bit
            count = len(range(frames.start, cut, frames.step))
            key = digest(self._frames_key(frames[:count]), self._frames_key(frames[count:]))
            self._span_keys[frames] = key
        return key


class Connection(Source):
    """A source that can be plugged into an input."""

    type: PortType
    domain: range | None
    constant: bool

    @abstractmethod
    def definition(self, frame: int) -> Region: ...

    def _kept(self, frame: int, tile: Region | None, compute: Callable[..., Any]) -> Any:
        return self.workspace.memory.get((self.key(frame), None, tile), compute, frame, tile)


def release(ends: Iterable[Connection], frame: int) -> None:
    """Forgets the values upstream of a finished frame that no other frame needs.

    They are the newest in the cache, and would push out the decoded frames that others do need.
    """
    waiting, seen = list(ends), set()
    while waiting:
        for source, frames in chain.from_iterable(waiting.pop().needs(frame).values()):
            if source in seen or not isinstance(source, Connection):
                continue
            seen.add(source)
            if frame in frames and not (source.constant or source.serves_other_frames):
                source.workspace.memory.forget((source.key(frame), None, None))
                waiting.append(source)


class NotPrepared(BaseException):
    """Interrupts a `frames_needed` that asks for analysis, so that the plan can run it in bulk.

    It is no `Exception`, so that a node's own handlers let it through.
    """

    def __init__(self, source: Source, frame: int) -> None:
        self.source, self.frame = source, frame
