"""Divides a render into a farm's steps, from the nodes' declarations. It runs no analysis."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from textwrap import shorten

from cleanplate.engine.farm.job import Step, Work, chunks
from cleanplate.engine.schedule import plan
from cleanplate.engine.schedule.analysis import PassResults, ReductionResult, ScanResults
from cleanplate.engine.schedule.frames import describe_frames
from cleanplate.engine.schedule.outputs import Output
from cleanplate.engine.schedule.source import Needed, NotPrepared, Source

MOST_REPEATED = 0.25
"""Stages share a step if its tasks then repeat no more than this share of any pass."""


@dataclass(frozen=True)
class _Draft:
    frames: Mapping[Source, Sequence[int]]
    chunk: int | None

    @property
    def tasks(self) -> list[list[int]]:
        return chunks(set().union(*self.frames.values()), self.chunk)


def plan_steps(writes: Mapping[Output, Sequence[int]], chunk: int) -> list[Step]:
    """Each step waits for the one before."""
    forecast = _Forecast()
    found, feeds = plan.trace(dict(writes.items()), forecast.needs)
    drafts: list[_Draft] = []
    for stage in plan.stages(found, feeds, forecast.undecided):
        for whole in (False, True):
            frames = {s.source: s.frames for s in stage if forecast.is_whole(s.source) == whole}
            if frames:
                draft = _Draft(frames, None if whole else chunk)
                joined = forecast.joined(drafts[-1], draft) if drafts else None
                drafts[len(drafts) - bool(joined) :] = [joined or draft]
    analysis = len(drafts)
    for whole in (False, True):
        sinks = [sink for sink in writes if sink.site.node.writes_in_order() == whole]
        if sinks:
            drafts.append(_Draft({sink: writes[sink] for sink in sinks}, None if whole else chunk))
    return [_step(number, draft, number > analysis) for number, draft in enumerate(drafts, 1)]


class _Forecast:
    """Needs that depend on analysis are not known yet, so such a source gets a step of its own.

    That step settles them, once the node's inputs and the pass that it asked for are done.
    """

    def __init__(self) -> None:
        self.undecided: set[Source] = set()

    def needs(self, source: Source, frames: Iterable[int]) -> Iterator[Needed]:
        for frame in frames:
            try:
                yield source.needs(frame, planning=True)
            except NotPrepared as missing:
                assert isinstance(source, Output | PassResults)
                self.undecided.add(source)
                site = source.site
                yield {"": [(missing.source, range(missing.frame, missing.frame + 1))]}
                yield site.resolve(dict.fromkeys(site.inputs, site.shot(frame)), frame)

    def is_whole(self, source: Source) -> bool:
        """Whether chunks would each repeat the work."""
        if source not in self.undecided:
            return isinstance(source, ScanResults)
        assert isinstance(source, Output | PassResults)
        passes = [one for found in source.site.sources.values() for one in found]
        return any(isinstance(one, ScanResults | ReductionResult) for one in passes)

    def joined(self, earlier: _Draft, later: _Draft) -> _Draft | None:
        """Every step costs a farm a round of dispatch, and every task a start-up."""
        both = replace(later, frames={**earlier.frames, **later.frames})
        if len(earlier.tasks) == len(later.tasks) == 1:
            return replace(both, chunk=None)
        if not (earlier.chunk and later.chunk) or self.undecided & both.frames.keys():
            return None

        def within(source: Source, frames: list[int]) -> Iterable[Needed]:
            return (
                self.needs(source, frames) if source in both.frames or not source.persistent else ()
            )

        spare = {s: len(frames) * (1 + MOST_REPEATED) for s, frames in both.frames.items()}
        wanted = {source: set(frames) for source, frames in both.frames.items()}
        for task in both.tasks:
            found, _ = plan.trace({s: at.intersection(task) for s, at in wanted.items()}, within)
            spare = {source: left - len(found[source]) for source, left in spare.items()}
            if min(spare.values()) < 0:
                return None
        return both


def _step(number: int, draft: _Draft, writes: bool) -> Step:
    work = []
    for source, frames in draft.frames.items():
        assert isinstance(source, Output | PassResults)
        is_pass = isinstance(source, PassResults)
        listed = describe_frames(frames)
        work.append(Work(node=source.node, name=source.name, is_pass=is_pass, frames=listed))
    topics = dict.fromkeys(one.name if one.is_pass else one.node for one in work)
    # The plainest rules for a name among the farms are OpenCue's.
    words = re.findall(r"[A-Za-z0-9]+", " ".join(["write" if writes else "analyse", *topics]))
    name = shorten(" ".join([f"{number:02}", *words]), 48, placeholder="").replace(" ", "_")
    return Step(name=name, writes=writes, chunk=draft.chunk, work=tuple(work))
