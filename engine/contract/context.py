"""What the host hands to a node's actions and passes."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Protocol

from cleanplate.engine.values.region import Region

Needs = Mapping[str, Iterable[int]]
"""Frames by input name or pass name. Frames outside the shot and unconnected inputs are ignored.

`masks.0` names the first connection of a repeated input `masks`, without the others.
"""


class Context(Protocol):
    @property
    def frame(self) -> int: ...

    @property
    def shot(self) -> range:
        """The node's time domain, whatever frames were asked for. One frame long for a still."""

    @property
    def scale(self) -> float:
        """The render scale. Multiply parameters that are in pixels by it."""

    @property
    def output(self) -> str:
        """The output being rendered."""

    @property
    def region(self) -> Region:
        """What to render. All of the region of definition unless the node supports tiles."""

    def connections(self, name: str) -> int:
        """How many nodes are connected to an input."""

    def fetch(
        self, name: str, frame: int | None = None, region: Region | None = None, index: int = 0
    ) -> Any:
        """The value of an input or of a pass, on a frame that was declared as needed.

        Defaults to this frame and the input's region of interest. `index` picks a connection of
        a repeated input. A value may cover more than `region`. Values are shared: never change one.
        """

    def key(self, name: str, frame: int | None = None, index: int = 0) -> str:
        """Changes whenever what `fetch` would give does. It names a copy that is kept elsewhere."""

    def definition(self, name: str, index: int = 0) -> Region:
        """An input's region of definition on this frame, which must be declared as needed."""

    def memo[T](self, tag: Hashable, compute: Callable[[], T]) -> T:
        """Holds part of this frame's result in the memory cache, for values that load lazily.

        It may be called after the action has returned. `tag` must cover whatever else `compute`
        depends on, such as `region`.
        """

    def note(self, message: str) -> None:
        """Tells the user something, once per render."""
