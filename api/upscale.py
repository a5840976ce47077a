"""The graph behind `cleanplate upscale`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from cleanplate.api.graph import Graph
from cleanplate.api.parameters import Missing, given


def upscale_graph(
    plate: Path | str,
    output: Path | str,
    *,
    scale: Literal[2, 4] | None = None,
    size: str | None = None,
    unfiltered: Sequence[str] = (),
    weights: Path | str | None = None,
    colour_space: str | None = None,
    missing: Missing | None = None,
) -> Graph:
    """Enlarges the plate by `scale`, or to a `size` such as "3840x2160"."""
    graph = Graph()
    source = graph.add(
        "plate", "Reader", path=Path(plate), **given(colour_space=colour_space, missing=missing)
    )
    choices = given(
        scale=scale,
        size=size,
        unfiltered=list(unfiltered) or None,
        weights=weights and Path(weights),
    )
    enlarged = graph.add("upscale", "VRNUpscale", {"source": source}, **choices)
    graph.add("out", "Writer", {"source": enlarged}, path=Path(output))
    return graph
