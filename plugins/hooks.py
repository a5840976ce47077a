"""What a plugin implements. It names its module under the entry point group `cleanplate.nodes`."""

from collections.abc import Iterable

import pluggy

from cleanplate.engine.contract.node import Node

PROJECT = "cleanplate"
API_VERSION = 1
"""Goes up when the kit changes so as to break a plugin, which states its own as CLEANPLATE_API."""

hookimpl = pluggy.HookimplMarker(PROJECT)


@pluggy.HookspecMarker(PROJECT)
def cleanplate_nodes() -> Iterable[type[Node]]:
    """The plugin's node types. Graphs know each by its class's name."""
    return ()
