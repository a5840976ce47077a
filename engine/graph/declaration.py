"""A graph as it was written: nothing is expanded or checked yet."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from cleanplate.engine.contract.node import Node
from cleanplate.engine.errors import GraphError
from cleanplate.engine.graph.names import unknown
from cleanplate.engine.graph.variables import literal, mentioned

Place = tuple[str, ...]
"""The keys that lead to an entry of a graph file."""


@dataclass
class NodeDeclaration:
    type: type[Node]
    inputs: dict[str, str | Sequence[str]] = field(default_factory=dict)
    """Connections, each `node` or `node.output`."""
    parameters: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, node: Node) -> Self:
        given = {name: literal(value) for name, value in node if name in node.model_fields_set}
        return cls(type(node), {}, given)


@dataclass
class GraphDeclaration:
    nodes: dict[str, NodeDeclaration] = field(default_factory=dict)
    variables: dict[str, str | None] = field(default_factory=dict)
    folder: Path = field(default_factory=Path.cwd)
    """What relative paths are relative to."""
    file: Path | None = None
    lines: dict[Place, int] = field(default_factory=dict)

    def variable_names(self) -> list[str]:
        """Those that are declared, and those that are only used."""
        texts = [self.variables, *([node.inputs, node.parameters] for node in self.nodes.values())]
        return list(dict.fromkeys([*self.variables, *mentioned(texts)]))

    def set_variable(self, name: str, value: str) -> None:
        if name not in (names := self.variable_names()):
            raise self.error(("variables",), unknown("variable", name, names))
        if name not in self.variables:
            self.variables = {name: None, **self.variables}  # First, so that others may use it.
        self.variables[name] = literal(value)

    def error(self, place: Place, message: str) -> GraphError:
        """Names the file, the line and the node, as far as they are known."""
        if len(place) > 1 and place[0] == "nodes":
            message = f"{place[1]}: {message}"
        if self.file is None:
            return GraphError(message)
        while place and place not in self.lines:
            place = place[:-1]
        return GraphError(f"{self.file}:{self.lines.get(place, 1)}: {message}")
