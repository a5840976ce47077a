"""Loads the installed plugins, of which the built-in nodes are one."""

import inspect
import logging
from collections.abc import Iterable
from functools import cache
from importlib.metadata import EntryPoint, entry_points

import pluggy

from cleanplate.engine.contract.node import Node
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.graph.declaration import Registry
from cleanplate.plugins import hooks

GROUP = "cleanplate.nodes"
RESERVED = frozenset({"type", "inputs"})
"""Keys of a node's entry in a graph file, so no parameter can have these names."""


@cache
def node_types() -> Registry:
    """Every installed node type, by name."""
    return load_plugins(entry_points(group=GROUP))


def load_plugins(entries: Iterable[EntryPoint]) -> Registry:
    """A broken plugin is logged and left out. pluggy's own loader would stop at it."""
    registry: dict[str, type[Node]] = {}
    # Ours come first, so that no plugin can change what an existing graph means.
    for entry in sorted(entries, key=lambda entry: (entry.value != GROUP, entry.name)):
        try:
            nodes = {node.__name__: node for node in _nodes_of(entry)}
            for name, node in nodes.items():
                if registry.get(name, node) is not node:
                    raise CleanplateError(f"{registry[name].__module__} already provides {name}")
            registry |= nodes
        except (Exception, SystemExit) as error:
            logging.getLogger("cleanplate").warning(
                "plugin '%s' (%s) did not load: %s", entry.name, entry.value, error
            )
    return dict(sorted(registry.items()))


def _nodes_of(entry: EntryPoint) -> list[type[Node]]:
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    manager.register(entry.load())
    manager.check_pending()
    nodes = [node for offered in manager.hook.cleanplate_nodes() for node in offered]
    if not nodes:
        raise CleanplateError("it has no cleanplate_nodes hook that returns a node")
    for node in nodes:
        if not (inspect.isclass(node) and issubclass(node, Node)) or inspect.isabstract(node):
            raise CleanplateError(f"{node!r} is not a Node class with a render method")
        if taken := RESERVED & node.model_fields.keys():
            raise CleanplateError(f"{node.__name__} cannot have a parameter named {min(taken)}")
    return nodes
