"""The host's side of `Context`."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.schedule.site import Site
from cleanplate.engine.schedule.source import NotPrepared, Source
from cleanplate.engine.schedule.workspace import blame
from cleanplate.engine.values.region import Region


class OpenContext:
    """For the actions that come before a frame's needs are known. It may fetch anything."""

    def __init__(
        self,
        site: Site,
        source: Source,
        frame: int,
        output: str = "",
        region: Callable[[], Region] | None = None,
        planning: bool = False,
    ) -> None:
        self.frame = frame
        self.output = output
        self.shot = site.shot(frame)
        self.scale = source.workspace.settings.scale
        self._site = site
        self._source = source
        self._workspace = source.workspace
        self._region = region
        self._planning = planning

    @property
    def region(self) -> Region:
        # A pass sees nothing of its node, so its region is that of the main input.
        return self._region() if self._region else self.definition(next(iter(self._site.inputs)))

    def connections(self, name: str) -> int:
        return len(self._site.find(name))

    def fetch(
        self, name: str, frame: int | None = None, region: Region | None = None, index: int = 0
    ) -> Any:
        frame = self.frame if frame is None else int(frame)
        source = self._connection(name, index)
        if frame not in source.allowed(self.frame, self.shot):
            raise CleanplateError(f"'{name}' has no frame {frame}")
        if self._planning and source.canonical(frame) not in source.prepared:
            raise NotPrepared(source, frame)
        return source.value(frame, region)

    def key(self, name: str, frame: int | None = None, index: int = 0) -> str:
        return self._connection(name, index).key(self.frame if frame is None else int(frame))

    def definition(self, name: str, index: int = 0) -> Region:
        self._connection(name, index)
        return self._site.inputs[name][index].definition(self.frame)

    def memo[T](self, tag: Hashable, compute: Callable[[], T]) -> T:
        return compute()

    def note(self, message: str) -> None:
        self._workspace.note(f"{self._site.name}: {message}")

    def _connection(self, name: str, index: int) -> Source:
        sources = self._site.find(name)
        if index >= len(sources):
            raise CleanplateError(f"input '{name}' has {len(sources)} connections")
        return sources[index]


class KeyedContext(OpenContext):
    """For actions whose results are cached. It refuses whatever the key does not cover."""

    interest: Mapping[str, Region] = {}
    held: Mapping[tuple[Source, int], Any] = {}

    def fetch(
        self, name: str, frame: int | None = None, region: Region | None = None, index: int = 0
    ) -> Any:
        frame = self.frame if frame is None else int(frame)
        source = self._declared(name, frame, index)
        if self.held:
            return self.held[source, frame]
        return source.value(frame, self.interest.get(name) if region is None else region)

    def definition(self, name: str, index: int = 0) -> Region:
        self._declared(name, self.frame, index)
        return super().definition(name, index)

    def memo[T](self, tag: Hashable, compute: Callable[[], T]) -> T:
        key = self._source.key(self.frame), tag
        return self._workspace.memory.get(key, lambda: self._compute(compute))

    def hold_needs(self) -> None:
        """Fetches everything now: a node that waits for its inputs under a lock could deadlock."""
        self.held = {
            (source, frame): source.value(frame)
            for connections in self._source.needs(self.frame).values()
            for source, frames in connections
            for frame in frames
        }

    def _compute[T](self, compute: Callable[[], T]) -> T:
        self._workspace.check_running()
        with blame(self._site.name, self.frame):
            return compute()

    def _declared(self, name: str, frame: int, index: int) -> Source:
        connections = self._source.needs(self.frame).get(name, ())
        if index < len(connections) and frame in connections[index][1]:
            return connections[index][0]
        if frame not in self._connection(name, index).allowed(self.frame, self.shot):
            raise CleanplateError(f"'{name}' has no frame {frame}")
        raise CleanplateError(
            f"{self._source.label} used frame {frame} of '{name}', "
            "which its frames_needed does not declare"
        )


class ScanContext(KeyedContext):
    """A scan may also fetch its own earlier results, which its key already covers."""

    def __init__(self, site: Site, source: Source, frame: int, earlier: range) -> None:
        super().__init__(site, source, frame)
        self._earlier = earlier

    def _declared(self, name: str, frame: int, index: int) -> Source:
        if self._source not in self._site.find(name):
            return super()._declared(name, frame, index)
        if frame not in self._earlier:
            raise CleanplateError(f"scan '{name}' has not visited frame {frame} yet")
        return self._source


class DefinitionContext(KeyedContext):
    """For `region_of_definition`, which may ask for that of any input."""

    definition = OpenContext.definition
