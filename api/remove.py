"""The graph behind `cleanplate remove`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from cleanplate.api.graph import Graph
from cleanplate.engine.graph.variables import literal


def remove_graph(
    plate: Path | str,
    masks: Sequence[Path | str] | Path | str,
    output: Path | str,
    *,
    holdouts: Sequence[Path | str] | Path | str = (),
    mask_channel: str | None = None,
    holdout_channel: str | None = None,
    colour_space: str | None = None,
    grow: float | None = None,
    feather: float | None = None,
    matte_mode: Literal["replace", "mix"] | None = None,
    channels: Sequence[str] | None = None,
) -> Graph:
    """Removes what the masks cover from the plate. An option left at None is the node's default."""
    graph = Graph()
    inputs = {
        "source": graph.add(
            "plate", "Reader", **_given(path=Path(plate), colour_space=colour_space)
        ),
        "mask": _matte(graph, "mask", masks, channel=mask_channel, grow=grow),
        "holdout": _matte(graph, "holdout", holdouts, channel=holdout_channel),
    }
    visible = graph.add("visible", "MeshFlowEstimate", inputs)
    motion = graph.add("motion", "MeshFlowComplete", inputs | {"flow": visible})
    fill = graph.add(
        "fill",
        "Propagate",
        inputs | {"flow": motion},
        **_given(matte_mode=matte_mode, feather=feather, channels=list(channels or ()) or None),
    )
    graph.add("out", "Writer", {"source": fill}, path=Path(output))
    return graph


def _matte(
    graph: Graph, name: str, paths: Sequence[Path | str] | Path | str, **parameters: Any
) -> str | None:
    readers = [
        graph.add(f"{name}{number}", "Reader", path=Path(path))
        for number, path in enumerate([paths] if isinstance(paths, Path | str) else paths, 1)
    ]
    return (
        graph.add(name, "Matte", {"mattes": readers}, **_given(**parameters)) if readers else None
    )


def _given(**parameters: Any) -> dict[str, Any]:
    return {name: literal(value) for name, value in parameters.items() if value is not None}
