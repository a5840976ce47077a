"""The graph file format."""

import os
from pathlib import Path
from typing import Any

import yaml
from pydantic_core import PydanticSerializationError, to_jsonable_python

from cleanplate.engine.errors import GraphError
from cleanplate.engine.graph.declaration import GraphDeclaration, NodeDeclaration, Place
from cleanplate.engine.graph.keyframes import Keys
from cleanplate.engine.graph.names import unknown
from cleanplate.engine.graph.parameters import is_path
from cleanplate.engine.graph.registry import Registry
from cleanplate.engine.graph.variables import expand, literal
from cleanplate.engine.graph.yaml_text import MOST_BYTES, read_yaml
from cleanplate.engine.media.atomic import write_file

VERSION = 1
SECTIONS = ("version", "variables", "nodes")
UNSET = "/unset"
"""A path that starts with an unset variable is saved as an absolute one is: unchanged."""


def load_graph(path: Path, registry: Registry) -> GraphDeclaration:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise GraphError(f"cannot read {path}: {error.strerror}") from None
    return parse_graph(data, registry, path)


def parse_graph(data: bytes, registry: Registry, path: Path | None = None) -> GraphDeclaration:
    """Without a file, its paths must be absolute."""
    graph = GraphDeclaration(folder=path.absolute().parent if path else Path("/"), file=path)
    document = _mapping(graph, (), read_yaml(graph, data))
    if (version := document.get("version")) not in (None, str(VERSION)):
        message = f"graph version {version} is not supported; this release reads {VERSION}"
        raise graph.error(("version",), message)
    for section in document:
        if section not in SECTIONS:
            raise graph.error((section,), unknown("section", section, SECTIONS))
    if version is None:
        raise graph.error((), f"a graph starts with 'version: {VERSION}'")
    graph.variables = _mapping(graph, ("variables",), document.get("variables"))
    for name, text in graph.variables.items():
        if isinstance(text, list | dict):
            raise graph.error(("variables", name), f"variable '{name}' must be a single value")
    for name, entry in _mapping(graph, ("nodes",), document.get("nodes")).items():
        graph.nodes[name] = _node(graph, ("nodes", name), entry, registry)
    return graph


def save_graph(graph: GraphDeclaration, path: Path) -> None:
    """Relative paths are rewritten, to name the same files from the new file's folder."""
    if path.suffix.lower() not in (".yaml", ".yml") and os.path.exists(path):
        raise GraphError(f"refusing to save a graph over {path}, which is not a .yaml file")
    write_file(path, graph_text(graph, path.parent).encode())


def graph_text(graph: GraphDeclaration, folder: Path) -> str:
    """The YAML of a file in that folder."""
    document: dict[str, Any] = {"version": VERSION}
    if graph.variables:
        document["variables"] = graph.variables
    document["nodes"] = {name: _entry(graph, name, folder) for name in graph.nodes}
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=MOST_BYTES)


def _mapping(graph: GraphDeclaration, place: Place, value: Any) -> dict[str, Any]:
    if value is not None and not isinstance(value, dict):
        raise graph.error(place, "expected entries of the form 'name: value'")
    return value or {}


def _node(graph: GraphDeclaration, place: Place, entry: Any, registry: Registry) -> NodeDeclaration:
    parameters = _mapping(graph, place, entry)
    kind = parameters.pop("type", None)
    if not isinstance(kind, str):
        raise graph.error(place, "a node needs a 'type'")
    try:
        node = registry.find(kind)
    except GraphError as error:
        raise graph.error((*place, "type"), str(error)) from None
    inputs = _mapping(graph, (*place, "inputs"), parameters.pop("inputs", None))
    for port, given in inputs.items():
        if not all(isinstance(c, str) for c in (given if isinstance(given, list) else [given])):
            message = f"input '{port}' takes a node's name, or a list of them"
            raise graph.error((*place, "inputs", port), message)
    return NodeDeclaration(node, inputs, parameters)


def _entry(graph: GraphDeclaration, name: str, folder: Path) -> Any:
    node = graph.nodes[name]
    entry: dict[str, Any] = {"type": node.type.__name__}
    if inputs := {port: given for port, given in node.inputs.items() if given}:
        entry["inputs"] = to_jsonable_python(inputs)
    for parameter, value in node.parameters.items():
        moved = _relative(graph, value, folder) if is_path(node.type, parameter) else value
        try:
            entry[parameter] = to_jsonable_python(moved)
        except PydanticSerializationError as error:
            raise graph.error(("nodes", name), f"{parameter} cannot be saved: {error}") from None
        if isinstance(value, Keys):
            entry[parameter]["keys"] = {int(f): v for f, v in entry[parameter]["keys"].items()}
    return entry


def _relative(graph: GraphDeclaration, value: Any, folder: Path) -> Any:
    if isinstance(value, list | tuple):
        return [_relative(graph, item, folder) for item in value]
    if not isinstance(value, str | Path):
        return value
    text = value if isinstance(value, str) else literal(value.as_posix())
    variables = dict.fromkeys(graph.variable_names(), UNSET)
    for name, declared in graph.variables.items():
        variables[name] = UNSET if declared is None else expand(declared, variables)
    if os.path.isabs(os.path.expanduser(expand(text, variables))):
        return text
    way_back = Path(os.path.relpath(graph.folder.resolve(), folder.resolve()))
    return f"{literal(way_back.as_posix())}/{text}" if way_back.parts else text
