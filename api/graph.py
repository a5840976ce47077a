"""Building, saving, loading and rendering graphs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any, Literal, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import PortType
from cleanplate.engine.errors import GraphError
from cleanplate.engine.graph.array_source import ArraySource
from cleanplate.engine.graph.check import check, find_port, wiring
from cleanplate.engine.graph.declaration import GraphDeclaration, NodeDeclaration
from cleanplate.engine.graph.drawing import Style, draw
from cleanplate.engine.graph.file import load_graph, save_graph
from cleanplate.engine.schedule.frames import FrameRequest, parse_frames
from cleanplate.engine.schedule.session import Session
from cleanplate.engine.schedule.settings import Progress, Settings
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.types import IMAGE
from cleanplate.plugins.discovery import node_types

Pictures = Iterable[NDArray[Any]]
"""(h, w) or (h, w, n) arrays, as a list or stacked in one array."""


class Options(TypedDict, total=False):
    """The fields of `Settings`."""

    threads: int | None
    memory: int
    cache: Path | str | Literal[False] | None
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
            try:
                node = node_types().find(node)
            except GraphError as error:
                raise GraphError(f"{name}: {error}") from None
        declared = NodeDeclaration.of(node) if isinstance(node, Node) else NodeDeclaration(node)
        declared.parameters |= parameters
        declared.inputs |= {port: feed for port, feed in (inputs or {}).items() if feed is not None}
        self.declaration.nodes[name] = declared
        return name

    def feed(
        self,
        name: str,
        pictures: Pictures,
        *,
        first: int | None = 1,
        channels: Sequence[str] | None = None,
        colour_space: str | None = None,
    ) -> str:
        """Adds a node that gives arrays, or puts one in the place of a node such as a Reader.

        `first` is the first picture's frame. With None, the one picture is a still.
        """
        arrays = tuple(map(np.asarray, pictures))
        if first is None and len(arrays) != 1:
            raise GraphError(f"{name}: a still is a list of one picture, not of {len(arrays)}")
        self.declaration.nodes.pop(name, None)
        options = {"first": first, "channels": channels, "colour_space": colour_space}
        return self.add(name, ArraySource, None, pictures=arrays, **options)

    def set_variable(self, name: str, value: str) -> None:
        """Gives a value, which is taken as it is, to a variable that the graph declares or uses."""
        self.declaration.set_variable(name, value)

    def validate(self) -> None:
        """Raises `GraphError` for the first mistake. Looks at none of the graph's files."""
        check(self.declaration)

    def save(self, path: Path | str) -> None:
        save_graph(self.declaration, Path(path))

    def draw(self, style: Style = "text") -> str:
        return draw(self.declaration, style)

    def open(self, **options: Unpack[Options]) -> Session:
        """For several renders or pulls that share a memory cache. Use it in a `with` block."""
        return Session(self.declaration, Settings(**options))

    def render(
        self,
        frames: FrameRequest | None = None,
        *,
        resume: bool = False,
        **options: Unpack[Options],
    ) -> None:
        """Runs every writer, by default on all its frames. `resume` skips those that are done."""
        with self.open(**options) as session:
            session.render(frames, resume)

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

    def arrays(
        self, output: str, frames: FrameRequest | None = None, **options: Unpack[Options]
    ) -> NDArray[Any]:
        """The pictures or mattes of `node` or `node.output`, or those that a writer is given.

        They are stacked by frame, in their stored type and colour space. One channel has no axis.
        """
        graph = self.declaration
        if output in graph.nodes and not graph.nodes[output].type.outputs:
            output = ".".join(next(iter(wiring(graph)[output].values()))[0])
        node, port = find_port(graph, output)
        as_type = None if graph.nodes[node].type.outputs[port].name == "matte" else IMAGE
        unwritten = {name: one for name, one in graph.nodes.items() if one.type.outputs}
        with Session(replace(graph, nodes=unwritten), Settings(**options)) as session:
            wanted = parse_frames((session.frames(node) or 1) if frames is None else frames)
            stack = np.empty(0)
            for index, value in enumerate(session.pulls(output, wanted, as_type)):
                pixels = _pixels(value)
                if not index:
                    stack = np.empty((len(wanted), *pixels.shape), pixels.dtype)
                if (pixels.shape, pixels.dtype) != (stack.shape[1:], stack.dtype):
                    raise GraphError(f"{node}: frame {wanted[index]} is unlike the first in shape")
                stack[index] = pixels
        return stack


def _pixels(value: Image | Matte) -> NDArray[Any]:
    if isinstance(value, Matte):
        return value.over(value.display_window)
    part = value.parts[0]
    read = part.stored if len({channel.type for channel in part.channels}) == 1 else part.floats
    pixels = read(part.channels, part.display_window)
    return pixels[..., 0] if len(part.channels) == 1 else pixels
