"""The node contract: OpenFX's actions, with a default for all but `render`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from enum import Enum
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import Pass
from cleanplate.engine.contract.ports import Input, PortType
from cleanplate.engine.inference.declared import DeclaredModel
from cleanplate.engine.values.region import Region


class ThreadSafety(Enum):
    UNSAFE = "one render at a time among all nodes of the type"
    INSTANCE = "one render at a time for each node"
    FULL = "any number of renders at once"


class Node(BaseModel, ABC):
    """A node's fields are its parameters, each documented by the string below it.

    Actions run on a copy whose key frames are evaluated and whose `Path` fields are absolute.
    The first input is the main one, and the first output is the default.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    version: ClassVar[int] = 1
    inputs: ClassVar[Mapping[str, Input]] = {}
    outputs: ClassVar[Mapping[str, PortType]] = {}
    thread_safety: ClassVar[ThreadSafety] = ThreadSafety.FULL
    supports_tiles: ClassVar[bool] = False
    models: ClassVar[Mapping[str, DeclaredModel]] = {}

    def passes(self) -> Mapping[str, Pass]:
        """Analysis passes, by the name they are needed and fetched under."""
        return {}

    def time_domain(self, inputs: Sequence[range | None]) -> range | None:
        """The node's frames, given those of its connected inputs. None is a still."""
        return next((frames for frames in inputs if frames is not None), None)

    def region_of_definition(self, ctx: Context) -> Region:
        return ctx.definition(next(iter(self.inputs)))

    def regions_of_interest(self, ctx: Context) -> Mapping[str, Region]:
        """What is needed of each input to render `ctx.region`."""
        return dict.fromkeys(self.inputs, ctx.region)

    def frames_needed(self, ctx: Context) -> Needs:
        """Everything that `render` may fetch. It may depend on the results of passes."""
        return dict.fromkeys(self.inputs, (ctx.frame,))

    def is_identity(self, ctx: Context) -> str | None:
        """The input that would come out unchanged on this frame, if any."""
        return None

    def files_read(self, frame: int) -> Sequence[Path]:
        """Their sizes and times enter the cache key, and no node may overwrite them."""
        return ()

    def weights_read(self) -> Sequence[Path]:
        """Files known by their contents, wherever they are installed. A farm job pins them."""
        return ()

    def files_written(self, frame: int) -> Sequence[Path]:
        return ()

    def writes_in_order(self) -> bool:
        """Whether this writer puts all its frames in one file, such as a movie."""
        return False

    def check_frames(self, frames: Sequence[int]) -> None:
        """Raises `GraphError` for frames that this writer cannot take, before any work is done."""

    def open_in_order(self, frames: Sequence[int]) -> AbstractContextManager[Callable[[Any], None]]:
        """Opens that file, and gives the function that appends a frame to it.

        `render` still runs on any thread and in any order. The host passes each of its results to
        that function, in the order of `frames`. An error or a cancel is raised through the context.
        """
        raise NotImplementedError("a node that writes in order needs open_in_order")

    def begin_sequence(self, frames: Sequence[int]) -> None:
        """Called once before a render."""

    def end_sequence(self) -> None:
        """Called once after a render, even a failed one."""

    @abstractmethod
    def render(self, ctx: Context) -> Any:
        """The value of `ctx.output`. A node without outputs, such as a writer, returns None."""
