"""Removal, tracking and upscaling of numpy arrays, with no files."""

from typing import Any

from numpy.typing import NDArray

from cleanplate.api.graph import Graph, Options, Pictures
from cleanplate.api.remove import remove_graph
from cleanplate.api.track import TrackKeys, track_graph
from cleanplate.api.upscale import upscale_graph
from cleanplate.engine.errors import GraphError

_UNUSED = "unused.exr"
"""A path for the builders. Its readers are fed arrays, and its writer never runs."""


def remove_arrays(
    frames: Pictures,
    masks: Pictures | None = None,
    holdouts: Pictures | None = None,
    *,
    first: int = 1,
    **options: Any,
) -> NDArray[Any]:
    """The frames, cleaned, in their own type and colour space.

    `options` are those of `remove_graph` and of a render. `first` is the first frame's number.
    """
    settings = _take_settings(options)
    mattes = {"mask": masks, "holdout": holdouts}
    mask, holdout = (() if matte is None else _UNUSED for matte in mattes.values())
    graph = remove_graph(_UNUSED, mask, _UNUSED, holdouts=holdout, **options)
    for name, matte in mattes.items():
        if matte is not None:
            still = getattr(matte, "ndim", None) == 2
            pictures: Any = [matte] if still else matte
            graph.feed(f"{name}1", pictures, first=None if still else first)
    return _result(graph, frames, first, options, settings)


def track_arrays(
    frames: Pictures, keys: TrackKeys, *, first: int = 1, **options: Any
) -> NDArray[Any]:
    """(frames, h, w) mattes. `options` are those of `track_graph` and of a render."""
    settings = _take_settings(options)
    graph = track_graph(_UNUSED, keys, _UNUSED, **options)
    return _result(graph, frames, first, options, settings)


def upscale_arrays(frames: Pictures, scale: Any = None, **options: Any) -> NDArray[Any]:
    """`options` are those of `upscale_graph` and of a render."""
    settings = _take_settings(options)
    graph = upscale_graph(_UNUSED, _UNUSED, scale=scale, **options)
    return _result(graph, frames, 1, options, settings)


def _take_settings(options: dict[str, Any]) -> dict[str, Any]:
    given = {name: options.pop(name) for name in Options.__annotations__ if name in options}
    return {"cache": False, **given}


def _result(
    graph: Graph, frames: Pictures, first: int, options: dict[str, Any], settings: dict[str, Any]
) -> NDArray[Any]:
    if sum(not node.type.outputs for node in graph.declaration.nodes.values()) > 1:
        raise GraphError("no file is written from arrays; for more outputs, use Graph.feed")
    graph.feed("plate", frames, first=first, colour_space=options.get("colour_space"))
    return graph.arrays("out", **settings)
