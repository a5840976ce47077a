"""The graph behind `cleanplate track`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from cleanplate.api.graph import Graph
from cleanplate.api.marks import TrackKey, parse_key
from cleanplate.api.parameters import File, Missing, given
from cleanplate.engine.media.formats import EXR, format_of

Tracker = Literal["sam2", "flow", "points"]
TrackKeys = Sequence[TrackKey | str] | TrackKey | str
"""Text is read as `--key` is."""


def track_graph(
    plate: File,
    keys: TrackKeys,
    output: File,
    *,
    method: Tracker | None = None,
    model: File | None = None,
    mask_channel: str | None = None,
    colour_space: str | None = None,
    missing: Missing | None = None,
    cuts: Sequence[int] | None = None,
    cover: bool = False,
    shutter: float | None = None,
    grow: float | None = None,
    separate: bool = False,
) -> Graph:
    """Writes a matte of what the keys mark. An option left at None is the node's default.

    `model` is a name on the Hugging Face hub, or a folder. Markers imply the method `points`.
    """
    graph = Graph()
    source = graph.add(
        "plate", "Reader", **given(path=Path(plate), colour_space=colour_space, missing=missing)
    )
    listed = listed_keys(keys)
    track = add_tracker(
        graph,
        "track",
        listed,
        mask_channel,
        source=source,
        method=method or ("points" if has_markers(listed) else None),
        model=model,
        cuts=None if cuts is None else list(cuts),
        cover=cover or None,
        shutter=shutter,
        grow=grow,
        separate=separate or None,
    )
    target = format_of(Path(output))
    picture = f"{track}.image" if target is EXR else f"{track}.grey"
    depth = target.matte_depth
    graph.add("out", "Writer", {"source": picture}, **given(path=Path(output), depth=depth))
    return graph


def listed_keys(keys: TrackKeys) -> list[TrackKey]:
    several = [keys] if isinstance(keys, TrackKey | str) else keys
    return [parse_key(key) if isinstance(key, str) else key for key in several]


def has_markers(keys: Sequence[TrackKey]) -> bool:
    return any(key.radius is not None for key in keys)


def add_tracker(
    graph: Graph,
    name: str,
    keys: Sequence[TrackKey],
    channel: str | None,
    *,
    source: str,
    model: File | None,
    **parameters: Any,
) -> str:
    """Adds a MaskTracker, and the nodes that read its keys' masks."""
    masks: list[str] = []
    entries = []
    for key in keys:
        entry = {field: value for field, value in vars(key).items() if _is_set(value)}
        if key.mask is not None:
            entry["mask"] = len(masks) + 1
            mask = graph.add(f"{name}_key{entry['mask']}", "Reader", path=Path(key.mask))
            if channel:
                mask = graph.add(
                    f"{mask}_matte", "Matte", {"mattes": [mask]}, **given(channel=channel)
                )
            masks.append(mask)
        entries.append(entry)
    if isinstance(model, Path) or (model and (model[0] in "./~" or os.path.isdir(model))):
        parameters["model_folder"], model = Path(model), None
    inputs = {"source": source, "masks": masks or None}
    return graph.add(name, "MaskTracker", inputs, **given(keys=entries, model=model, **parameters))


def _is_set(value: object) -> bool:
    return value is not None and not (isinstance(value, str | tuple | list) and not value)
