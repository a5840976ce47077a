"""A node's place in a session: its parameters, its frames, and what it can fetch."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from threading import Lock
from typing import Any

from cleanplate.engine.contract.context import Needs
from cleanplate.engine.contract.node import Node, ThreadSafety
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.graph.names import unknown
from cleanplate.engine.graph.parameters import Parameters
from cleanplate.engine.schedule.frames import MOST_FRAMES, clip
from cleanplate.engine.schedule.source import Connection, Needed, Source
from cleanplate.engine.schedule.workspace import blame

STILL_FRAME = 1

_type_locks: dict[type[Node], AbstractContextManager[Any]] = {}
"""Shared by all sessions, as is whatever makes such a type unsafe."""


class Site:
    def __init__(
        self, name: str, parameters: Parameters, inputs: Mapping[str, Sequence[Connection]]
    ) -> None:
        self.name = name
        self.node = parameters.node
        self.node_at = parameters.at
        self.inputs = inputs
        self.sources: dict[str, Sequence[Source]] = dict(inputs)
        """The inputs, each connection of a repeated one, and the passes once they are added."""
        for port, connected in inputs.items():
            if self.node.inputs[port].repeated:
                self.sources |= {f"{port}.{i}": [one] for i, one in enumerate(connected)}
        connections = [connection for port in inputs.values() for connection in port]
        with blame(name, None):
            self.domain = self.node.time_domain([connection.domain for connection in connections])
            if self.domain is not None and not self.domain:
                raise CleanplateError("it has no frames")
            if self.domain and self.domain[MOST_FRAMES:]:
                raise CleanplateError(
                    f"its frames run from {self.domain[0]} to {self.domain[-1]}, "
                    f"and a shot may have at most {MOST_FRAMES}"
                )
        self.animated = bool(parameters.animated)
        self.constant = (
            self.domain is None and not self.animated and all(c.constant for c in connections)
        )
        self.lock = _lock_for(self.node)

    def shot(self, frame: int) -> range:
        return self.domain or range(frame, frame + 1)

    def find(self, name: str) -> Sequence[Source]:
        if name not in self.sources:
            raise CleanplateError(unknown("input or pass", name, self.sources))
        return self.sources[name]

    def resolve(self, needs: Needs, frame: int) -> Needed:
        shot = self.shot(frame)
        needed = {}
        for name, frames in needs.items():
            wanted = frames if isinstance(frames, range) else tuple(frames)
            needed[name] = [
                (source, clip(wanted, source.allowed(frame, shot))) for source in self.find(name)
            ]
        return needed


def _lock_for(node: Node) -> AbstractContextManager[Any] | None:
    if node.thread_safety is ThreadSafety.UNSAFE:
        return _type_locks.setdefault(type(node), Lock())
    return Lock() if node.thread_safety is ThreadSafety.INSTANCE else None
