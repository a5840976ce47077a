"""`cleanplate graph`."""

from typing import Annotated, Literal

from typer import Option

from cleanplate.cli.graph_file import Assignments, GraphFile, load


def graph(
    graph: GraphFile,
    style: Annotated[
        Literal["text", "dot", "mermaid"],
        Option("--format", help="For a terminal, for Graphviz or for Markdown."),
    ] = "text",
    assignments: Assignments = None,
) -> None:
    """Draw a graph file's nodes and connections."""
    print(load(graph, assignments).draw(style))
