"""Typed connections between nodes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from cleanplate.engine.contract.serialiser import Serialiser


@dataclass(frozen=True, eq=False)
class PortType:
    """A kind of value. `accepts` converts values of other types, by their names, to this one."""

    name: str
    serialiser: Serialiser[Any] | None = None
    accepts: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Input:
    """A `repeated` input takes a list of connections."""

    type: PortType
    description: str
    optional: bool = False
    repeated: bool = False
