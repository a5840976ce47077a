"""The mattes of a removal: read from files, tracked from keys, or drawn."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cleanplate.api.graph import Graph
from cleanplate.api.marks import parse_shapes
from cleanplate.api.parameters import File, given
from cleanplate.api.track import Tracker, TrackKeys, add_tracker, has_markers, listed_keys
from cleanplate.engine.errors import GraphError

_SHUTTER = 0.5
_SHADOW_ANALYSIS_SIZE = 400


def add_tracks(
    graph: Graph,
    source: str,
    keys: tuple[TrackKeys, TrackKeys],
    channels: tuple[str | None, str | None],
    tracker: Tracker | None,
    model: File | None,
    cuts: Sequence[int] | None,
) -> tuple[list[str], list[str]]:
    """Pairs are for what is removed, which is covered, and for holdouts, which are fitted."""
    removed, kept = map(listed_keys, keys)
    if (tracker or model) and not (removed or kept):
        raise GraphError("a tracker or a model is given, but no key to track from")
    # Markers always take the method points, which leaves `tracker` and `model` to the holdouts.
    markers = has_markers(removed) or tracker == "points"
    add = partial(add_tracker, graph, source=source, cuts=cuts)
    tracks, holdouts = [], []
    if removed:
        method, own_model = ("points", None if kept else model) if markers else (tracker, model)
        margin: dict[str, Any] = {"cover": True, "shutter": _SHUTTER}
        tracks = [add("track", removed, channels[0], method=method, model=own_model, **margin)]
    if kept:
        method = None if tracker == "points" else tracker
        holdouts = [add("holdout_track", kept, channels[1], method=method, model=model)]
    return tracks, holdouts


def add_shapes(
    graph: Graph, source: str, kind: str, texts: Sequence[str] | str, width: float | None = None
) -> list[str]:
    if width is not None and not texts:
        raise GraphError(f"a width is given, but no {kind}")
    return [
        graph.add(
            f"{kind}{number}", "Shape", {"source": source}, **given(kind=kind, **shape, width=width)
        )
        for number, shape in enumerate(
            parse_shapes([texts] if isinstance(texts, str) else texts), 1
        )
    ]


def add_shadows(graph: Graph, inputs: Mapping[str, str | None], cuts: Sequence[int] | None) -> str:
    """The mask with its subject's shadow, which is found along a rough flow of its own."""
    add = partial(graph.add, analysis_size=_SHADOW_ANALYSIS_SIZE)
    flow = add("rough_visible", "MeshFlowEstimate", inputs, **given(quality="draft", cuts=cuts))
    flow = add("rough_motion", "MeshFlowComplete", {**inputs, "flow": flow})
    return add("shadow", "Shadow", {**inputs, "flow": flow})


def add_matte(
    graph: Graph,
    name: str,
    paths: Sequence[File] | File,
    others: Sequence[str] = (),
    invert: bool = False,
    missing: str | None = None,
    **parameters: Any,
) -> str | None:
    """Joins the mattes in files and those of other nodes, if there are any."""
    readers = [
        graph.add(f"{name}{number}", "Reader", **given(path=Path(path), missing=missing))
        for number, path in enumerate([paths] if isinstance(paths, Path | str) else paths, 1)
    ]
    if invert:
        if missing == "black":
            raise GraphError(f"a missing {name} cannot be black: inverted, it covers the frame")
        if not readers:
            raise GraphError(f"there is no {name} file to invert")
        each = given(channel=parameters.get("channel"), invert=True)
        readers = [graph.add(f"{r}_inverted", "Matte", {"mattes": [r]}, **each) for r in readers]
    mattes = [*readers, *others]
    return graph.add(name, "Matte", {"mattes": mattes}, **given(**parameters)) if mattes else None
