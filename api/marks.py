"""Keys and shapes, as they are typed on a command line."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cleanplate.api.parameters import File
from cleanplate.engine.errors import GraphError
from cleanplate.engine.graph.keyframes import Keys

Point = tuple[float, float]

_FRAME = r"\s*(-?\d{1,9})\s*"
_NAME = r"\s*(?:([^:=]*?)\s*:)?"
_KEY = re.compile(rf"{_NAME}{_FRAME}=\s*(\S.*)")
_CLICK = re.compile(r"(box|point|not|marker)\s*:(.*)", re.IGNORECASE)
_SHAPE = re.compile(rf"{_NAME}(?:{_FRAME}(?:-{_FRAME})?=)?([^=]*)")
_NUMBERS = {"box": "X,Y,X,Y", "point": "X,Y", "not": "X,Y", "marker": "X,Y,RADIUS"}


@dataclass(frozen=True)
class TrackKey:
    """An object on one frame: a mask, or a box and points. With a radius, points are markers."""

    frame: int
    mask: File | None = None
    box: tuple[float, float, float, float] | None = None
    points: Sequence[Point] = ()
    not_points: Sequence[Point] = ()
    radius: float | None = None
    object: str = ""


def parse_key(text: str) -> TrackKey:
    if not (parts := _KEY.fullmatch(text)):
        raise GraphError(
            f"the key '{text}' is not [NAME:]FRAME=MASK, as in 1001=mask.png. In place of a mask, "
            f"it may have {' or '.join(f'{kind}:{form}' for kind, form in _NUMBERS.items())}"
        )
    name, frame = parts[1] or "", int(parts[2])
    if not (click := _CLICK.fullmatch(parts[3])):
        return TrackKey(frame, mask=Path(os.path.expanduser(parts[3].strip())), object=name)
    kind, numbers = click[1].lower(), _numbers(click[2], text)
    if len(numbers) != len(_NUMBERS[kind].split(",")):
        raise GraphError(f"the key '{text}' should end in {kind}:{_NUMBERS[kind]}")
    x, y, *more = numbers
    if kind == "box":
        return TrackKey(frame, box=(x, y, more[0], more[1]), object=name)
    if kind == "not":
        return TrackKey(frame, not_points=[(x, y)], object=name)
    return TrackKey(frame, points=[(x, y)], radius=more[0] if more else None, object=name)


def parse_shapes(texts: Sequence[str]) -> list[dict[str, Any]]:
    """Shape's parameters. Texts with one name, or none, and a frame each are one moving shape."""
    shapes: list[dict[str, Any]] = []
    moving: dict[str, dict[int, list[float]]] = {}
    for text in texts:
        if not (parts := _SHAPE.fullmatch(text)):
            raise GraphError(f"'{text}' is not [NAME:][FRAME=]X,Y,X,Y or FIRST-LAST=X,Y,X,Y")
        name, first, last, points = parts[1] or "", parts[2], parts[3], _numbers(parts[4], text)
        if last:
            shapes.append({"points": points, "first": int(first), "last": int(last)})
        elif not first:
            shapes.append({"points": points})
        elif int(first) in (keys := moving.setdefault(name, {})):
            raise GraphError(f"'{text}' is a second key on its frame; give each shape a NAME:")
        elif any(len(other) != len(points) for other in keys.values()):
            raise GraphError(f"'{text}' needs as many points as the shape's other keys")
        else:
            keys[int(first)] = points
    return shapes + [{"points": Keys(keys)} for keys in moving.values()]


def _numbers(listed: str, text: str) -> list[float]:
    try:
        numbers = [float(word) for word in re.findall(r"[^\s,;()\[\]]+", listed)]
        if all(map(math.isfinite, numbers)):
            return numbers
    except ValueError:
        pass
    raise GraphError(f"'{text}' should have numbers with commas, not '{listed.strip()}'")
