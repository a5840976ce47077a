"""What a user marks, and how those marks are grouped into tracks."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

LARGEST_MARKER = 256

Pixels = Annotated[float, Field(ge=-1e6, le=1e6)]
Point = tuple[Pixels, Pixels]


class Key(BaseModel):
    """One object on one frame. Keys of the same object and frame add up."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    frame: int
    object: str = ""
    mask: int | None = Field(None, ge=1)
    """Which of the node's masks, counted from 1."""
    box: tuple[Pixels, Pixels, Pixels, Pixels] | None = None
    points: tuple[Point, ...] = ()
    not_points: tuple[Point, ...] = ()
    radius: float | None = Field(None, ge=1, le=LARGEST_MARKER)
    """Makes each of `points` a marker."""

    @field_validator("object")
    @classmethod
    def _suits_a_channel(cls, name: str) -> str:
        if not re.fullmatch(r"\w{0,64}", name, re.ASCII):
            raise ValueError(f"an object's name is letters, digits and underscores, not '{name}'")
        return name

    @field_validator("box")
    @classmethod
    def _from_any_two_corners(cls, box: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if box is None:
            return None
        (left, right), (top, bottom) = sorted(box[::2]), sorted(box[1::2])
        if min(right - left, bottom - top) < 1:
            raise ValueError("a box is two opposite corners, at least a pixel apart both ways")
        return left, top, right, bottom

    @model_validator(mode="after")
    def _marks_something(self) -> Self:
        if not (self.mask or self.clicked):
            raise ValueError(f"{self} needs a mask, a box or points")
        return self

    @property
    def clicked(self) -> bool:
        return bool(self.box or self.points or self.not_points)

    def __str__(self) -> str:
        return f"the key{f' of {self.object}' * bool(self.object)} on frame {self.frame}"


Keys = tuple[Key, ...]


def by_frame(keys: Iterable[Key]) -> dict[int, Keys]:
    """In order of frame."""
    grouped = defaultdict(list)
    for key in sorted(keys, key=lambda key: key.frame):
        grouped[key.frame].append(key)
    return {frame: tuple(group) for frame, group in grouped.items()}


def by_object(keys: Iterable[Key]) -> dict[str, dict[int, Keys]]:
    grouped = defaultdict(list)
    for key in keys:
        grouped[key.object].append(key)
    return {name: by_frame(group) for name, group in grouped.items()}


def check_object_keys(keys: Keys) -> None:
    for frames in by_object(keys).values():
        for number, group in enumerate(frames.values()):
            key = group[0]
            if any(one.radius for one in group):
                raise ValueError(f"{key} is a marker, which only the method points tracks")
            if any(one.mask for one in group) and any(one.clicked for one in group):
                raise ValueError(f"{key} has a mask, which is exact, so it takes no box or points")
            if sum(bool(one.box) for one in group) > 1:
                raise ValueError(f"{key} has several boxes; give each object a name")
            if not number and not any(one.mask or one.box or one.points for one in group):
                raise ValueError(f"{key} only says where the object is not, and is its first")


def check_marker_keys(keys: Keys) -> None:
    for key in keys:
        if key.box or key.not_points or bool(key.points) != bool(key.radius):
            raise ValueError(
                f"{key} is no marker; the method points takes points with a radius, or masks"
            )
