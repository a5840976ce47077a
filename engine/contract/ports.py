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

    @property
    def takes(self) -> list[str]:
        """The names of the types that plug into it. Its own may be such as "matte or image"."""
        return list(dict.fromkeys([*self.name.split(" or "), *self.accepts]))


@dataclass(frozen=True)
class Input:
    """A `repeated` input takes a list of connections."""

    type: PortType
    description: str
    optional: bool = False
    repeated: bool = False
