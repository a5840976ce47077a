"""Building, saving, loading and rendering graphs."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from threading import Event
from typing import Any, Self, TypedDict, Unpack

from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import PortType
from cleanplate.engine.errors import GraphError
from cleanplate.engine.graph.check import check
from cleanplate.engine.graph.declaration import GraphDeclaration, NodeDeclaration
from cleanplate.engine.graph.file import load_graph, save_graph
from cleanplate.engine.graph.names import unknown
from cleanplate.engine.graph.variables import literal
from cleanplate.engine.schedule.frames import FrameRequest
from cleanplate.engine.schedule.session import Session
from cleanplate.engine.schedule.settings import Progress, Settings
from cleanplate.plugins.discovery import node_types


class Options(TypedDict, total=False):
    """The fields of `Settings`."""

    threads: int | None
    memory: int
    cache: Path | str | None
    scale: float
    device: str
    runtime: str
    video_memory: int | None
    progress: Callable[[Progress], None] | None
    cancel: Event | None


class Graph:
    """Nodes and their connections. Nothing is checked until it is validated or opened."""

    def __init__(self, variables: Mapping[str, str | None] | None = None) -> None:
        self.declaration = GraphDeclaration(variables=dict(variables or {}))

    @classmethod
    def load(cls, path: Path | str) -> Self:
        graph = cls()
        graph.declaration = load_graph(Path(path), node_types())
        return graph

    def add(
        self,
        name: str,
        node: str | type[Node] | Node,
        /,
        inputs: Mapping[str, str | Sequence[str] | None] | None = None,
        **parameters: Any,
    ) -> str:
        """Adds a node, given by its type's name, its class or an instance, and returns `name`.

        A `str` parameter is read as in a graph file, variables and all. A `Path` is taken as it is.
        """
        if name in self.declaration.nodes:
            raise GraphError(f"{name}: the graph already has a node of this name")
        if isinstance(node, str):
            if node not in node_types():
                raise GraphError(f"{name}: {unknown('node type', node, node_types())}")
            node = node_types()[node]
        elif isinstance(node, Node):
            given = {key: literal(value) for key, value in node if key in node.model_fields_set}
            node, parameters = type(node), given | parameters
        connected = {port: source for port, source in (inputs or {}).items() if source is not None}
        self.declaration.nodes[name] = NodeDeclaration(node, connected, parameters)
        return name

    def set_variable(self, name: str, value: str) -> None:
        """Gives a value, which is taken as it is, to a variable that the graph declares or uses."""
        self.declaration.set_variable(name, value)

    def validate(self) -> None:
        """Raises `GraphError` for the first mistake. Looks at none of the graph's files."""
        check(self.declaration)

    def save(self, path: Path | str) -> None:
        save_graph(self.declaration, Path(path))

    def open(self, **options: Unpack[Options]) -> Session:
        """For several renders or pulls that share a memory cache. Use it in a `with` block."""
        return Session(self.declaration, Settings(**options))

    def render(self, frames: FrameRequest | None = None, **options: Unpack[Options]) -> None:
        """Runs every writer, by default on all of its frames."""
        with self.open(**options) as session:
            session.render(frames)

    def pull(
        self,
        output: str,
        frame: int | None = None,
        as_type: PortType | None = None,
        **options: Unpack[Options],
    ) -> Any:
        """The value of `node` or `node.output` on one frame, by default its first."""
        with self.open(**options) as session:
            return session.pull(output, frame, as_type=as_type)
