"""`cleanplate run`."""

from typing import TYPE_CHECKING

from cleanplate.cli.graph_file import Assignments, GraphFile, load
from cleanplate.cli.rendering import renders

if TYPE_CHECKING:
    from cleanplate.api import Graph


@renders
def run(graph: GraphFile, assignments: Assignments = None) -> Graph:
    """Render a graph file."""
    return load(graph, assignments)
