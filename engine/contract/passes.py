"""Analysis passes: work that comes before rendering and persists in the disk cache."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.serialiser import Serialiser


class Pass(BaseModel, ABC):
    """Its fields are its parameters.

    A pass sees nothing else of its node, so nodes that declare an equal pass over equal inputs
    share its results. Without a serialiser it is computed on demand and kept in memory only.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    version: ClassVar[int] = 1
    serialiser: ClassVar[Serialiser[Any] | None] = None

    @abstractmethod
    def frames_needed(self, ctx: Context) -> Needs:
        """Everything that `compute` may fetch, from the node's inputs and its other passes."""


class PerFrame[T](Pass):
    """One result for each frame, in any order."""

    @abstractmethod
    def compute(self, ctx: Context) -> T: ...


class Scan[T](Pass):
    """One result for each frame, each from the one before, which is also its checkpoint.

    `compute` may fetch any of the scan's earlier results by its name, without declaring them.
    """

    def order(self, shot: range) -> range:
        """The frames that the scan visits: its start, direction and stride."""
        return shot

    @abstractmethod
    def compute(self, ctx: Context, previous: T | None) -> T: ...


class Reduction[T](Pass):
    """One result for the shot, whichever frame it is fetched on."""

    @abstractmethod
    def compute(self, ctx: Context) -> T: ...
