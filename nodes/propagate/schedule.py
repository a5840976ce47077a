"""Which frames are tried as sources: all near ones, and ever fewer far ones."""

from functools import lru_cache

from cleanplate.engine.schedule.frames import parse_frames
from cleanplate.nodes.propagate.settings import Steering


@lru_cache(maxsize=8)
def _allowed(frames: str) -> tuple[frozenset[int], tuple[int, ...]]:
    """The frames, and those of them that begin or end a run."""
    allowed = frozenset(parse_frames(frames))
    return allowed, tuple(f for f in allowed if f - 1 not in allowed or f + 1 not in allowed)


def is_allowed(frame: int, steering: Steering) -> bool:
    return steering.source_frames is None or frame in _allowed(steering.source_frames)[0]


def nearest_allowed(frame: int, frames: str) -> int:
    allowed, ends = _allowed(frames)
    return frame if frame in allowed else min(ends, key=lambda end: abs(end - frame))


def source_frames(
    frame: int, direction: int, shot: range, steering: Steering, reach: int | None = None
) -> list[tuple[int, float]]:
    """Frames by distance, each with the share of its weight that it keeps.

    Far sources are round numbers of frames into the shot, so that many targets use the same ones
    and they are decoded once. They fade as they come and go, so that the fill does not pop.
    """
    end = shot[-1] if direction > 0 else shot[0]
    furthest = min(
        limit for limit in (abs(end - frame), steering.reach, reach) if limit is not None
    )
    density, position = steering.effort.density, frame - shot.start
    shares: dict[int, float] = {}
    for level in range(furthest.bit_length()):
        step = 2**level
        first = (-direction * position - 1) % step + 1
        for distance in range(first, min(density * step, furthest) + 1, step):
            shares[distance] = min(2 * (1 - (distance - 1) / (density * step)), 1.0) ** 2
    # The ends of what is on offer show the most that nothing else does.
    ends = () if steering.source_frames is None else _allowed(steering.source_frames)[1]
    for distance in (furthest, *((other - frame) * direction for other in ends)):
        if 0 < distance <= furthest:
            shares[distance] = 1.0
    return [(frame + direction * distance, shares[distance]) for distance in sorted(shares)]
