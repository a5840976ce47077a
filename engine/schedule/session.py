"""One evaluation of a graph: its threads, its caches and what it has learnt of its files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Self

from cleanplate.engine.contract.ports import PortType
from cleanplate.engine.errors import GraphError, NodeError
from cleanplate.engine.graph.check import CheckedNode, Port, check, find_port
from cleanplate.engine.graph.declaration import GraphDeclaration
from cleanplate.engine.graph.names import unknown
from cleanplate.engine.schedule.analysis import results_of
from cleanplate.engine.schedule.frames import FrameRequest, describe_frames, parse_frames
from cleanplate.engine.schedule.outputs import Converted, Output
from cleanplate.engine.schedule.overwrites import refuse_overwrites
from cleanplate.engine.schedule.plan import Stage, prepare
from cleanplate.engine.schedule.settings import Settings
from cleanplate.engine.schedule.site import STILL_FRAME, Site
from cleanplate.engine.schedule.source import Connection
from cleanplate.engine.schedule.tally import Tally
from cleanplate.engine.schedule.workers import Workers
from cleanplate.engine.schedule.workspace import Workspace, blame
from cleanplate.engine.schedule.writing import write
from cleanplate.engine.values.region import Region

Job = list[tuple[Callable[[int], object], int]]
"""Actions and their frames, for one thread to do in order."""


class Session:
    """Use it from one thread. It sees files as they were when it first looked at them."""

    def __init__(self, graph: GraphDeclaration, settings: Settings) -> None:
        self._graph = graph
        self._workspace = Workspace(settings)
        self.device = self._workspace.device
        self._sites: dict[str, Site] = {}
        self._outputs: dict[Port, Output] = {}
        self._converted: dict[tuple[Port, str], Converted] = {}
        for node in check(graph):
            try:
                self._add(node)
            except NodeError as error:
                raise graph.error(("nodes", node.name), error.cause) from error
        self._workers = Workers(self._workspace)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._workers.close()
        self._workspace.memory.clear()
        self._workspace.device.close()

    def frames(self, node: str) -> range | None:
        """A node's frames, or None for a still."""
        if node not in self._sites:
            raise GraphError(unknown("node", node, self._sites))
        return self._sites[node].domain

    def key(self, output: str, frame: int = STILL_FRAME) -> str:
        """Changes whenever the value of `node` or `node.output` on that frame could."""
        return self._outputs[find_port(self._graph, output)].key(frame)

    def pull(
        self,
        output: str,
        frame: int | None = None,
        region: Region | None = None,
        as_type: PortType | None = None,
    ) -> Any:
        """The value of `node` or `node.output`, by default on its first frame."""
        port = find_port(self._graph, output)
        source = self._connection(port, as_type)
        if frame is None:
            frame = (source.domain or [STILL_FRAME])[0]
        with self._sequence({self._sites[port[0]]: [frame]}):
            prepare({source: [frame]}, self._workers, self._analyse)
            return self._workers.map(lambda at: source.value(at, region), [frame])[0]

    def writes(self, frames: FrameRequest | None = None) -> dict[str, Sequence[int]]:
        """The frames that `render` would give each writer. Refuses what `render` would refuse."""
        sinks = [site for site in self._sites.values() if not site.node.outputs]
        if not sinks:
            raise self._graph.error(("nodes",), "the graph has no node that writes anything")
        wanted = None if frames is None else parse_frames(frames)
        writes = {site: _frames_of(site, wanted) for site in sinks}
        domains = [site.domain for site in sinks if site.domain]
        if domains and (outside := set(wanted or ()).difference(*writes.values())):
            shot = describe_frames(set().union(*domains))
            raise GraphError(f"the shot has frames {shot}, and not {describe_frames(outside)}")
        refuse_overwrites(self._sites.values(), writes, self._graph.file)
        return {site.name: frames for site, frames in writes.items() if frames}

    def render(self, frames: FrameRequest | None = None) -> None:
        """Runs the analysis that the frames depend on, and then every writer."""
        writes = {self._outputs[name, ""]: at for name, at in self.writes(frames).items()}
        if self._workspace.settings.device == "auto":
            self._workspace.note(self._workspace.device_choice)
        with self._sequence({sink.site: at for sink, at in writes.items()}):
            prepare(dict(writes.items()), self._workers, self._analyse)
            write(writes, self._workspace, self._workers)

    def _add(self, node: CheckedNode) -> None:
        kind = node.parameters.node
        inputs = {
            name: [self._connection(port, kind.inputs[name].type) for port in ports]
            for name, ports in node.inputs.items()
        }
        site = self._sites[node.name] = Site(node.name, node.parameters, inputs)
        with blame(site.name, None):
            for name, declared in kind.passes().items():
                site.sources[name] = [results_of(self._workspace, site, name, declared)]
        for output in kind.outputs or [""]:
            self._outputs[node.name, output] = Output(self._workspace, site, output)

    def _connection(self, port: Port, wanted: PortType | None) -> Connection:
        output = self._outputs[port]
        if wanted is None or wanted.name == output.type.name:
            return output
        if output.type.name not in wanted.accepts:
            raise GraphError(f"{port[0]}: {output.type.name} does not convert to {wanted.name}")
        return self._converted.setdefault((port, wanted.name), Converted(output, wanted))

    @contextmanager
    def _sequence(self, targets: Mapping[Site, Sequence[int]]) -> Iterator[None]:
        """Begins and ends the sequence on the targets and every node upstream of them."""
        frames = {site.name: set(at) for site, at in targets.items()}
        for site in reversed(self._sites.values()):
            for connections in site.inputs.values() if site.name in frames else ():
                for connection in connections:
                    frames.setdefault(connection.node, set()).update(frames[site.name])
        with ExitStack() as stack:
            for name, site in self._sites.items():
                if name in frames:
                    with blame(name, None):
                        site.node.begin_sequence(sorted(frames[name]))
                    stack.callback(blame(name, None)(site.node.end_sequence))
            yield

    def _analyse(self, stage: Stage) -> None:
        claimed: set[str] = set()
        sources, jobs = [], []
        for step in stage:
            job: Job = []
            for frame in step.frames:
                key = step.results.key(frame)
                if key not in claimed and not step.results.stored(frame):
                    claimed.add(key)
                    job.append((step.results.value, frame))
            if job:
                sources.append(step.results)
                jobs += [job] if step.ordered else [[action] for action in job]
        if not jobs:
            return
        tally = Tally(self._workspace, sources, sum(map(len, jobs)))

        def work(job: Job) -> None:
            for action, frame in job:
                action(frame)
                tally.count()

        # Scans first, as they cannot be split. The rest by frame, so a frame is decoded once.
        self._workers.map(work, sorted(jobs, key=lambda job: (-len(job), job[0][1])))


def _frames_of(sink: Site, wanted: list[int] | None) -> Sequence[int]:
    if sink.domain is not None:
        return sink.domain if wanted is None else [f for f in wanted if f in sink.domain]
    frames = [STILL_FRAME] if wanted is None else wanted
    return frames[:1] if sink.constant else frames
