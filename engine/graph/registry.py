"""The node types that graphs can name."""

from collections.abc import Mapping, Sequence

from cleanplate.engine.contract.node import Node
from cleanplate.engine.errors import GraphError
from cleanplate.engine.graph.names import unknown


class Registry(dict[str, type[Node]]):
    def __init__(
        self,
        nodes: Mapping[str, type[Node]],
        failures: Sequence[str] = (),
        conflicts: Mapping[str, str] = {},
    ) -> None:
        super().__init__(nodes)
        self.failures = failures
        """Why each plugin that was left out did not load."""
        self.conflicts = conflicts
        """A message for each name that several plugins claim, and that none of them gets."""

    def find(self, name: str) -> type[Node]:
        if name in self.conflicts:
            raise GraphError(self.conflicts[name])
        if name not in self:
            raise GraphError("\n".join([unknown("node type", name, self), *self.failures]))
        return self[name]
