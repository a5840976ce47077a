"""Loads the installed plugins, of which the built-in nodes are one."""

import inspect
import logging
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.metadata import EntryPoint, entry_points

import pluggy

from cleanplate.engine.contract.node import Node
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.graph.registry import Registry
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
    claims: dict[str, dict[type[Node], str]] = defaultdict(dict)
    failures = []
    for entry in sorted(entries, key=lambda entry: entry.name):
        plugin = f"plugin '{entry.name}' ({entry.value})"
        try:
            for node in _nodes_of(entry):
                claims[node.__name__][node] = plugin
        except (Exception, SystemExit) as error:
            failures.append(f"{plugin} did not load: {error}")
    # Picking a winner would let an install change what an existing graph means.
    conflicts = {
        name: f"node type {name} is claimed by {' and '.join(rivals.values())}; uninstall one"
        for name, rivals in claims.items()
        if len(rivals) > 1
    }
    for problem in (*failures, *conflicts.values()):
        logging.getLogger("cleanplate").warning("%s", problem)
    nodes = {name: next(iter(claims[name])) for name in sorted(claims.keys() - conflicts)}
    return Registry(nodes, failures, conflicts)


def _nodes_of(entry: EntryPoint) -> list[type[Node]]:
    module = entry.load()
    _check_version(getattr(module, "CLEANPLATE_API", None))
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    manager.register(module)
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


def _check_version(declared: object) -> None:
    ours = hooks.API_VERSION
    if declared is None:
        raise CleanplateError(f"it names no plugin API version; add CLEANPLATE_API = {ours} to it")
    if declared != ours:
        raise CleanplateError(f"it is for plugin API {declared!r}, and this release has {ours}")
