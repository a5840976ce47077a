"""Movie settings for the graphs that commands build."""

from pathlib import Path

from cleanplate.api.graph import Graph
from cleanplate.api.parameters import given
from cleanplate.engine.errors import GraphError
from cleanplate.engine.media.formats import is_movie


def set_movie_options(
    graph: Graph,
    *,
    first_frame: int | None = None,
    codec: str | None = None,
    quality: str | None = None,
    frame_rate: str | None = None,
) -> None:
    """Gives `first_frame` to each Reader of a movie, and the others to each Writer of one."""
    settings = {
        "Reader": given(first_frame=first_frame),
        "Writer": given(codec=codec, quality=quality, frame_rate=frame_rate),
    }
    for kind, parameters in settings.items():
        nodes = [
            node
            for node in graph.declaration.nodes.values()
            if node.type.__name__ == kind and is_movie(Path(str(node.parameters.get("path"))))
        ]
        if parameters and not nodes:
            raise GraphError(f"{min(parameters)} is for a movie, and no {kind} has one")
        for node in nodes:
            node.parameters |= parameters
