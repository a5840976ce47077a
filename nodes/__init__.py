"""The built-in nodes: every one that a module or package in this folder defines or exports."""

import inspect
import logging
from collections.abc import Iterable
from importlib import import_module
from pkgutil import iter_modules

import pluggy

from cleanplate.engine.contract.node import Node

CLEANPLATE_API = 1


@pluggy.HookimplMarker("cleanplate")
def cleanplate_nodes() -> Iterable[type[Node]]:
    found: dict[type[Node], None] = {}
    for entry in iter_modules(__path__, f"{__name__}."):
        try:
            module = import_module(entry.name)
        except Exception as error:
            logging.getLogger("cleanplate").warning("%s did not load: %r", entry.name, error)
            continue
        for name, member in inspect.getmembers(module, inspect.isclass):
            if issubclass(member, Node) and not inspect.isabstract(member) and name[0] != "_":
                found[member] = None
    return found
