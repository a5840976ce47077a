"""The graphs behind `cleanplate review` and `remove --review`."""

from collections.abc import Sequence
from pathlib import Path

from cleanplate.api import Graph, GraphError
from cleanplate.api.mattes import add_matte
from cleanplate.api.parameters import File, Missing, given
from cleanplate.review.node import Review


def review_graph(
    before: File,
    after: File,
    output: File,
    *,
    masks: Sequence[File] | File = (),
    mask_channel: str | None = None,
    provenance: File | None = None,
    colour_space: str | None = None,
    missing: Missing | None = None,
) -> Graph:
    """Writes a review page to the folder `output`."""
    if mask_channel and not masks:
        raise GraphError("a mask channel is given, but no mask")
    graph = Graph()
    inputs = {
        name: graph.add(
            name, "Reader", **given(path=Path(path), colour_space=colour_space, missing=missing)
        )
        for name, path in (("before", before), ("after", after))
    }
    if provenance:
        inputs["provenance"] = graph.add("provenance", "Reader", path=Path(provenance))
    mask = add_matte(graph, "mask", masks, channel=mask_channel)
    graph.add("review", _review(output, after), {**inputs, "mask": mask})
    return graph


def add_review(removal: Graph, output: File) -> None:
    """Makes a graph from `remove_graph` write a review page too, from the fill that it has."""
    nodes = removal.declaration.nodes
    fill = nodes["out"].inputs["source"]
    if "provenance" not in nodes:
        removal.add("provenance", "Provenance", {"fill": fill})
    mask = nodes["fill"].inputs["mask"]
    inputs = {"before": "plate", "after": fill, "mask": mask, "provenance": "provenance"}
    removal.add("review", _review(output, nodes["out"].parameters["path"]), inputs)


def _review(folder: File, result: File) -> Review:
    return Review(path=Path(folder), title=Path(result).name)
