"""Parameters that change over time."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Keys:
    """Values by frame: numbers, or equally long tuples of them. The ends are held.

    `smooth` eases in and out of each key, and `step` holds a value until the next.
    """

    keys: Mapping[int, Any]
    interpolation: Literal["linear", "smooth", "step"] = "linear"

    def at(self, frame: int) -> Any:
        frames = sorted(self.keys)
        following = bisect_right(frames, frame)
        before = frames[max(following - 1, 0)]
        if following in (0, len(frames)) or self.interpolation == "step":
            return self.keys[before]
        share = (frame - before) / (frames[following] - before)
        if self.interpolation == "smooth":
            share = share * share * (3 - 2 * share)
        return _between(self.keys[before], self.keys[frames[following]], share)


def _between(start: Any, end: Any, share: float) -> Any:
    if isinstance(start, tuple | list):
        return type(start)(_between(a, b, share) for a, b in zip(start, end, strict=True))
    value = start + (end - start) * share
    return round(value) if isinstance(start, int) and isinstance(end, int) else value
