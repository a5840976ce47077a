"""Sets of frames."""

from collections.abc import Iterable

from cleanplate.engine.errors import GraphError

Frames = range | frozenset[int]
"""Both are hashable and test membership in constant time. A range stays one, whatever its size."""

FrameRequest = str | int | Iterable[int]


def clip(frames: Iterable[int], allowed: range) -> Frames:
    if not allowed:
        return frozenset()
    if isinstance(frames, range) and abs(allowed.step) == 1:
        rising = frames if frames.step > 0 else frames[::-1]
        first, last = sorted((allowed[0], allowed[-1]))
        skipped = len(range(rising.start, first, rising.step))
        return rising[skipped : len(range(rising.start, last + 1, rising.step))]
    # numpy's integers would make `in` search the range.
    return frozenset(frame for frame in map(int, frames) if frame in allowed)


def hull(*ranges: range | None) -> range:
    ends = [frames[end] for frames in ranges if frames for end in (0, -1)]
    return range(min(ends), max(ends) + 1)


def parse_frames(request: FrameRequest) -> list[int]:
    """Text is spelled like `1001-1048x2,1060`."""
    if isinstance(request, str):
        import fileseq

        try:
            frames = list(fileseq.FrameSet(request))
        except (fileseq.FileSeqException, ValueError):
            frames = []
        # fileseq drops padding characters, and reads `1-7:2` as a stagger where farms mean a step.
        if not frames or not set(request) <= set("0123456789-x, "):
            raise GraphError(f"'{request}' is not a frame range such as 1001-1048x2,1060")
        request = map(int, frames)
    return [request] if isinstance(request, int) else sorted(set(map(int, request)))


def describe_frames(frames: Iterable[int]) -> str:
    import fileseq

    return str(fileseq.framesToFrameRange(frames))
