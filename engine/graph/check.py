"""Checks a declared graph, without opening any file that it names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from cleanplate.engine.contract.ports import Input
from cleanplate.engine.errors import GraphError
from cleanplate.engine.graph.declaration import GraphDeclaration
from cleanplate.engine.graph.names import unknown
from cleanplate.engine.graph.parameters import Parameters, bind_parameters
from cleanplate.engine.graph.variables import expand

MOST_NODES = 2000
MOST_VARIABLES = 1000
LONGEST_CHAIN = 80
"""Evaluation recurses upstream, and the interpreter's recursion limit is not ours to change."""

Port = tuple[str, str]
"""A node's name and one of its outputs."""
Inputs = Mapping[str, tuple[Port, ...]]
"""Every input of a node's type, in its order, connected or not."""


@dataclass(frozen=True)
class CheckedNode:
    name: str
    parameters: Parameters
    inputs: Inputs


def check(graph: GraphDeclaration) -> list[CheckedNode]:
    """The nodes, each after those that feed it."""
    if len(graph.nodes) > MOST_NODES:
        raise graph.error(("nodes",), f"a graph may have at most {MOST_NODES} nodes")
    variables = _resolve_variables(graph)
    nodes = {}
    for name in graph.nodes:
        if not re.fullmatch(r"[^.]+", name):
            raise graph.error(("nodes", name), "a node needs a name, without a dot")
        parameters = bind_parameters(graph, name, variables)
        nodes[name] = CheckedNode(name, parameters, _connect(graph, name, variables))
    inputs = {name: node.inputs for name, node in nodes.items()}
    return [nodes[name] for name in _upstream_first(graph, inputs)]


def wiring(graph: GraphDeclaration) -> dict[str, Inputs]:
    """Each node's connections, in the order of `check`. Parameters may be wrong or unset."""
    variables = _resolve_variables(graph, strict=False)
    inputs = {name: _connect(graph, name, variables) for name in graph.nodes}
    return {name: inputs[name] for name in _upstream_first(graph, inputs)}


def _resolve_variables(graph: GraphDeclaration, strict: bool = True) -> dict[str, str | None]:
    """A variable may use those above it."""
    if len(graph.variables) > MOST_VARIABLES:
        raise graph.error(("variables",), f"a graph may have at most {MOST_VARIABLES} variables")
    resolved: dict[str, str | None] = {}
    for name, text in graph.variables.items():
        try:
            resolved[name] = expand(text, resolved)
        except GraphError as error:
            if strict:
                raise graph.error(("variables", name), str(error)) from None
    return resolved


def find_port(graph: GraphDeclaration, connection: str) -> Port:
    name, dot, output = connection.partition(".")
    if name not in graph.nodes:
        raise GraphError(unknown("node", name, graph.nodes))
    outputs = graph.nodes[name].type.outputs
    if not outputs:
        raise GraphError(f"'{name}' has no outputs")
    if dot and output not in outputs:
        raise GraphError(unknown("output", output, outputs))
    return name, output or next(iter(outputs))


def _connect(
    graph: GraphDeclaration, name: str, variables: Mapping[str, str | None]
) -> dict[str, tuple[Port, ...]]:
    node = graph.nodes[name]
    for port in node.inputs:
        if port not in node.type.inputs:
            message = unknown("input", port, node.type.inputs)
            raise graph.error(("nodes", name, "inputs", port), message)
    inputs = {}
    for port, wanted in node.type.inputs.items():
        try:
            given = expand(node.inputs.get(port, ()), variables)
            inputs[port] = _ports(graph, wanted, [given] if isinstance(given, str) else list(given))
        except GraphError as error:
            raise graph.error(("nodes", name, "inputs", port), f"input '{port}': {error}") from None
    return inputs


def _ports(graph: GraphDeclaration, wanted: Input, connections: list[str]) -> tuple[Port, ...]:
    if not connections and not wanted.optional:
        raise GraphError("must be connected")
    if len(connections) > 1 and not wanted.repeated:
        raise GraphError(f"takes one connection, not {len(connections)}")
    ports = tuple(find_port(graph, connection) for connection in connections)
    for name, output in ports:
        given = graph.nodes[name].type.outputs[output].name
        if given != wanted.type.name and given not in wanted.type.accepts:
            takes = " or ".join(wanted.type.takes)
            raise GraphError(f"takes {takes}, but '{name}' gives {given}")
    return ports


def _upstream_first(graph: GraphDeclaration, nodes: Mapping[str, Inputs]) -> list[str]:
    feeds = {
        name: [source for ports in inputs.values() for source, _ in ports]
        for name, inputs in nodes.items()
    }
    try:
        order = list(TopologicalSorter(feeds).static_order())
    except CycleError as error:
        cycle = error.args[1]
        message = f"the graph has a cycle: {' -> '.join(cycle)}"
        raise graph.error(("nodes", cycle[0], "inputs"), message) from None
    depth: dict[str, int] = {}
    for name in order:
        depth[name] = 1 + max((depth[source] for source in feeds[name]), default=0)
        if depth[name] > LONGEST_CHAIN:
            raise graph.error(("nodes", name), f"a chain may have at most {LONGEST_CHAIN} nodes")
    return order
