"""Finds the analysis that some frames depend on, and an order to run it in."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from cleanplate.engine.errors import NodeRefusal
from cleanplate.engine.schedule.frames import Frames
from cleanplate.engine.schedule.source import Needed, NotPrepared, Source
from cleanplate.engine.schedule.workers import Workers

Targets = Mapping[Source, Iterable[int]]
Found = dict[Source, set[int]]
Feeds = dict[Source, dict[Source, None]]


@dataclass(frozen=True)
class Step:
    """The frames of one persistent pass. A scan's must be run in this order."""

    source: Source
    frames: tuple[int, ...]


Stage = list[Step]
"""Steps that do not depend on each other."""


def prepare(targets: Targets, workers: Workers, run: Callable[[Stage], None]) -> None:
    """Calls `run` on each stage of the analysis behind `targets`, upstream first.

    Where a node's needs depend on a pass, that pass is prepared first, for all frames at once.
    """
    found, feeds = trace(targets, lambda source, frames: _needs(source, frames, workers, run))
    for stage in stages(found, feeds):
        run(stage)
    for source, frames in found.items():
        source.prepared |= frames


def check_needs(targets: Targets) -> None:
    """Lets the nodes refuse now what they would refuse in a render. It runs no analysis."""

    def declared(source: Source, frames: list[int]) -> Iterable[Needed]:
        for frame in frames:
            with suppress(NotPrepared):
                yield source.needs(frame, planning=True)

    stages(*trace(targets, declared))


def trace(
    targets: Targets, needs_of: Callable[[Source, list[int]], Iterable[Needed]]
) -> tuple[Found, Feeds]:
    """The frames of every source that `targets` depend on, and what feeds each source."""
    found: Found = defaultdict(set)
    feeds: Feeds = defaultdict(dict)
    waiting = {source: set(frames) for source, frames in targets.items()}
    seen: set[tuple[Source, Frames]] = set()
    while waiting:
        source = next(iter(waiting))
        source.workspace.check_running()
        frames = set(source.with_prerequisites(waiting.pop(source)))
        frames = frames - found[source] - source.prepared
        found[source] |= frames
        for needs in needs_of(source, sorted(frames)):
            for connections in needs.values():
                for upstream, span in connections:
                    feeds[source][upstream] = None
                    if (upstream, span) not in seen:
                        seen.add((upstream, span))
                        waiting.setdefault(upstream, set()).update(span)
    return found, feeds


def stages(found: Found, feeds: Feeds, also: Collection[Source] = ()) -> list[Stage]:
    """Of the persistent passes, and of the sources in `also`."""
    try:
        order = list(TopologicalSorter({s: feeds.get(s, ()) for s in found}).static_order())
    except CycleError as error:
        cycle = error.args[1]
        names = " -> ".join(source.label for source in cycle)
        raise NodeRefusal(cycle[0].node, None, f"its passes need each other: {names}") from None
    depth: dict[Source, int] = {}
    levels: dict[int, Stage] = defaultdict(list)
    for source in order:
        staged = source.persistent or source in also
        depth[source] = staged + max((depth[s] for s in feeds.get(source, ())), default=0)
        if staged and found[source]:
            frames = source.with_prerequisites(found[source])
            levels[depth[source]].append(Step(source, tuple(frames)))
    return [levels[level] for level in sorted(levels)]


def _needs(
    source: Source, frames: list[int], workers: Workers, run: Callable[[Stage], None]
) -> Iterable[Needed]:
    def ask(frame: int) -> Needed | NotPrepared:
        try:
            return source.needs(frame, planning=True)
        except NotPrepared as missing:
            return missing.with_traceback(None)

    # The first round only reads declarations. Later ones may evaluate passes, so they use the pool.
    answers = [ask(frame) for frame in frames]
    while frames:
        missing: dict[Source, set[int]] = defaultdict(set)
        retry = []
        for frame, answer in zip(frames, answers, strict=True):
            if isinstance(answer, NotPrepared):
                missing[answer.source].add(answer.frame)
                retry.append(frame)
            else:
                yield answer
        if missing:
            prepare(missing, workers, run)
        frames, answers = retry, workers.map(ask, retry)
