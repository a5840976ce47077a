"""The results of analysis passes."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from cleanplate.engine.cache.digest import digest, model_digest
from cleanplate.engine.cache.disk import as_stored
from cleanplate.engine.contract.passes import Pass, Reduction, Scan
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.schedule.context import KeyedContext, OpenContext, ScanContext
from cleanplate.engine.schedule.site import STILL_FRAME, Site
from cleanplate.engine.schedule.source import Needed, Source
from cleanplate.engine.schedule.workspace import Workspace, blame
from cleanplate.engine.values.region import Region


class PassResults(Source):
    """A pass's key leaves out its node and its name, so that equal passes share results."""

    def __init__(self, workspace: Workspace, site: Site, name: str, declared: Pass) -> None:
        super().__init__(workspace, site.name, f"{site.name}.{name}")
        self.site = site
        self.name = name
        self.declared = declared
        self.persistent = declared.serialiser is not None

    def canonical(self, frame: int) -> int:
        return STILL_FRAME if self.site.constant else frame

    def allowed(self, frame: int, shot: range) -> range:
        return shot

    def stored(self, frame: int) -> bool:
        return self.persistent and self.key(frame) in self.workspace.disk

    def value(self, frame: int, region: Region | None = None) -> Any:
        return self.workspace.memory.get(self.key(frame), self._obtain, frame)

    def _obtain(self, frame: int) -> Any:
        frame = self.canonical(frame)
        found, value = self._load(frame)
        return value if found else self._compute(frame)

    def _load(self, frame: int) -> tuple[bool, Any]:
        serialiser = self.declared.serialiser
        if serialiser is None or (arrays := self.workspace.disk.read(self.key(frame))) is None:
            return False, None
        with blame(self.node, frame):
            return True, serialiser.load(arrays)

    def _compute(self, frame: int, *previous: Any) -> Any:
        self.workspace.check_running()
        with blame(self.node, frame):
            value = self._at(frame).compute(self._context(frame), *previous)
            if (serialiser := self.declared.serialiser) is None:
                return value
            arrays = as_stored(serialiser.dump(value))
            self.workspace.store(self.key(frame), arrays)
            return serialiser.load(arrays)

    def _context(self, frame: int) -> KeyedContext:
        return KeyedContext(self.site, self, frame)

    def _at(self, frame: int) -> Any:
        return self.site.node_at(frame).passes()[self.name] if self.site.animated else self.declared

    def _find_needs(self, frame: int, planning: bool) -> Needed:
        ctx = OpenContext(self.site, self, frame, planning=planning)
        with blame(self.node, frame, CleanplateError):
            needs = self._at(frame).frames_needed(ctx)
            if self.name in needs:
                raise CleanplateError(
                    f"pass '{self.name}' needs itself; only a Scan may fetch its own earlier "
                    "results, and it does not declare them"
                )
            return self.site.resolve(needs, frame)

    def _derive_key(self, frame: int) -> str:
        with blame(self.node, frame):
            own = self._pass_key(self._at(frame)) if self.site.animated else self._steady_key
            return digest(own, frame, self._needs_key(frame))

    @cached_property
    def _steady_key(self) -> str:
        return self._pass_key(self.declared)

    def _pass_key(self, declared: Pass) -> str:
        layout = declared.serialiser and declared.serialiser.version
        return model_digest(
            declared, declared.version, layout, self.site.domain, self.workspace.key
        )


class ReductionResult(PassResults):
    def canonical(self, frame: int) -> int:
        return self.site.shot(super().canonical(frame))[0]

    def allowed(self, frame: int, shot: range) -> range:
        return shot if frame in shot else range(min(frame, shot[0]), max(frame, shot[-1]) + 1)


class ScanResults(PassResults):
    """Keys and values both depend on all earlier frames, so both are found by loops."""

    def allowed(self, frame: int, shot: range) -> range:
        return self._order(frame)

    def with_prerequisites(self, frames: Iterable[int]) -> Iterable[int]:
        wanted = set(super().with_prerequisites(frames))
        if self.site.domain is None or not wanted:
            return sorted(wanted)
        order = self._order(min(wanted))
        return order[: max(map(order.index, wanted)) + 1]

    def _context(self, frame: int) -> KeyedContext:
        return ScanContext(self.site, self, frame, self._before(frame))

    def _order(self, frame: int) -> range:
        assert isinstance(self.declared, Scan)
        return self.declared.order(self.site.shot(frame))

    def _before(self, frame: int) -> range:
        """The frames that the scan visits before this one, nearest first."""
        order = self._order(frame)
        return order[: order.index(frame)][::-1]

    def _derive_key(self, frame: int) -> str:
        pending, key = [frame], ""
        for earlier in self._before(frame):
            if key := self._keys.get(earlier, ""):
                break
            pending.append(earlier)
        for current in reversed(pending):
            key = self._keys[current] = digest(key, super()._derive_key(current))
        return key

    def _compute(self, frame: int, *previous: Any) -> Any:
        pending, state = [], None
        for earlier in self._before(frame):
            if self.key(earlier) in self.workspace.memory:
                state = self.value(earlier)
                break
            found, state = self._load(earlier)
            if found:
                break
            pending.append(earlier)
        for earlier in reversed(pending):
            state = self.workspace.memory.get(self.key(earlier), super()._compute, earlier, state)
        return super()._compute(frame, state)


def results_of(workspace: Workspace, site: Site, name: str, declared: Pass) -> PassResults:
    if name in site.inputs:
        raise CleanplateError(f"'{name}' names both an input and a pass")
    if isinstance(declared, Scan):
        return ScanResults(workspace, site, name, declared)
    if isinstance(declared, Reduction):
        return ReductionResult(workspace, site, name, declared)
    return PassResults(workspace, site, name, declared)
