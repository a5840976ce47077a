"""The arguments of the commands that take a graph file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from cleanplate.api import Graph

GraphFile = Annotated[Path, typer.Argument(help="A graph file.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Give a variable a value. Repeatable."),
]


def load(path: Path, assignments: list[str] | None) -> Graph:
    from cleanplate.api import Graph, GraphError

    graph = Graph.load(path)
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise GraphError(f"--set takes NAME=VALUE, not '{assignment}'")
        graph.set_variable(name, value)
    return graph
