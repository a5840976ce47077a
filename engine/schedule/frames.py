"""Sets of frames."""

import math
import re
from collections.abc import Iterable
from itertools import chain, islice

from cleanplate.engine.errors import GraphError

Frames = range | frozenset[int]
"""Both are hashable and test membership in constant time. A range stays one, whatever its size."""

FrameRequest = str | int | Iterable[int]

MOST_FRAMES = 1_000_000
_RANGE = re.compile(r"\s*(-?\d{1,18})\s*(?:-\s*(-?\d{1,18})\s*(?:[x:]\s*([1-9]\d{0,17})\s*)?)?")


def clip(frames: Iterable[int], allowed: range) -> Frames:
    """The frames that are in `allowed`, as a rising range where they make one."""
    if isinstance(frames, range):
        return _shared(frames, allowed)
    # numpy's integers would make `in` search the range.
    kept = sorted({frame for frame in map(int, frames) if frame in allowed})
    run = range(kept[0], kept[-1] + 1) if kept else range(0)
    return run if len(run) == len(kept) else frozenset(kept)


def _shared(one: range, other: range) -> range:
    if not (one and other):
        return range(0)
    one, other = (frames if frames.step > 0 else frames[::-1] for frames in (one, other))
    step = math.lcm(one.step, other.step)
    candidates = one[len(range(one.start, other.start, one.step)) :][: step // one.step]
    first = next((frame for frame in candidates if frame in other), None)
    return range(0) if first is None else range(first, min(one.stop, other.stop), step)


def hull(*ranges: range | None) -> range:
    ends = [frames[end] for frames in ranges if frames for end in (0, -1)]
    return range(min(ends), max(ends) + 1)


def parse_frames(request: FrameRequest) -> list[int]:
    """Text is spelled like `1001-1048x2,1060`."""
    if isinstance(request, str):
        request = chain.from_iterable(_parse_range(part) for part in request.split(","))
    listed = islice(request, MOST_FRAMES + 1) if isinstance(request, Iterable) else [request]
    frames = sorted(map(int, listed))
    if len(frames) > MOST_FRAMES:
        raise GraphError(f"a render may have at most {MOST_FRAMES} frames")
    return list(dict.fromkeys(frames))


def _parse_range(text: str) -> range:
    # Not fileseq: it reads `1-7:2` as a stagger where farms mean a step, and `1 2` as 12.
    match = _RANGE.fullmatch(text)
    if not match:
        raise GraphError(f"'{text}' is not a frame or a range, such as 1001-1048x2")
    first, last, step = int(match[1]), int(match[2] or match[1]), int(match[3] or 1)
    return range(first, last + 1, step) if first <= last else range(first, last - 1, -step)


def describe_frames(frames: Iterable[int]) -> str:
    import fileseq

    return str(fileseq.framesToFrameRange(sorted(frames)))
