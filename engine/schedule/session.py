"""One evaluation of a graph: its threads, its caches and what it has learnt of its files."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any, Self

from cleanplate.engine.contract.ports import PortType
from cleanplate.engine.errors import CleanplateError, GraphError, NodeError
from cleanplate.engine.graph.check import CheckedNode, Port, check, find_port
from cleanplate.engine.graph.declaration import GraphDeclaration
from cleanplate.engine.graph.names import unknown
from cleanplate.engine.schedule.analysis import results_of
from cleanplate.engine.schedule.frames import FrameRequest, describe_frames, parse_frames
from cleanplate.engine.schedule.ledger import Ledger
from cleanplate.engine.schedule.outputs import Converted, Output
from cleanplate.engine.schedule.overwrites import refuse_overwrites
from cleanplate.engine.schedule.plan import check_needs, prepare
from cleanplate.engine.schedule.settings import Settings
from cleanplate.engine.schedule.site import STILL_FRAME, Site
from cleanplate.engine.schedule.source import Connection, Source
from cleanplate.engine.schedule.staging import run_stage
from cleanplate.engine.schedule.tally import Tally
from cleanplate.engine.schedule.thread_count import default_threads
from cleanplate.engine.schedule.workers import Workers
from cleanplate.engine.schedule.workspace import Workspace, blame
from cleanplate.engine.schedule.writing import write
from cleanplate.engine.values.region import Region


class Session:
    """Use it from one thread. It sees files as they were when it first looked at them."""

    def __init__(self, graph: GraphDeclaration, settings: Settings) -> None:
        self._graph = graph
        self._workspace = Workspace(settings)
        self.device = self._workspace.device
        self.sites: dict[str, Site] = {}
        self._outputs: dict[Port, Output] = {}
        self._converted: dict[tuple[Port, str], Converted] = {}
        for node in check(graph):
            try:
                self._add(node)
            except NodeError as error:
                raise graph.error(("nodes", node.name), error.cause) from error
        threads = settings.threads or default_threads(self._workspace, self._outputs.values())
        self._workers = Workers(self._workspace, threads)
        self._run_stage = partial(run_stage, list(self.sites), self._workspace, self._workers)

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
        if node not in self.sites:
            raise GraphError(unknown("node", node, self.sites))
        return self.sites[node].domain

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
        with self._sequence({self.sites[port[0]]: [frame]}):
            prepare({source: [frame]}, self._workers, self._run_stage)
            return self._workers.map(lambda at: source.value(at, region), [frame])[0]

    def pulls(
        self, output: str, frames: FrameRequest | None = None, as_type: PortType | None = None
    ) -> Iterator[Any]:
        """The values on several frames, by default all, rendered side by side and given in turn."""
        port = find_port(self._graph, output)
        source = self._connection(port, as_type)
        if frames is None:
            frames = source.domain or STILL_FRAME
        wanted = parse_frames(frames) if isinstance(frames, str | int) else list(frames)
        with self._sequence({self.sites[port[0]]: wanted}):
            prepare({source: wanted}, self._workers, self._run_stage)
            tally = Tally(self._workspace, [source], len(wanted))
            with closing(self._workers.stream(source.value, wanted)) as values:
                for value in values:
                    tally.count()
                    yield value

    def writes(self, frames: FrameRequest | None = None) -> dict[str, Sequence[int]]:
        """The frames that `render` would give each writer. Refuses what `render` would refuse."""
        writes = self._share_out(frames)
        self._check_writes(writes)
        check_needs(dict(self.sinks(writes).items()))
        return writes

    def render(self, frames: FrameRequest | None = None, resume: bool = False) -> None:
        """Runs the analysis that the frames depend on, and then every writer."""
        self.write(self._share_out(frames), resume)

    def write(self, writes: Mapping[str, Sequence[int]], resume: bool = False) -> None:
        """Renders these frames of these writers. `resume` skips those that are done."""
        for node in writes:
            self.frames(node)  # Refuses a name that is not in the graph.
        self._check_writes(writes)
        if self._workspace.settings.device == "auto":
            self._workspace.note(self._workspace.device_choice)
        sinks = self.sinks(writes)
        with self._sequence({sink.site: at for sink, at in sinks.items()}):
            ledger = Ledger(sinks, self._workspace)
            if sinks := ledger.unfinished(self._workers) if resume else sinks:
                ledger.check_folders(sinks)
                prepare(dict(sinks.items()), self._workers, self._run_stage)
                write(sinks, ledger, self._workspace, self._workers)

    def analyse(self, targets: Mapping[Source, Sequence[int]]) -> None:
        """Stores the analysis behind some frames of passes or outputs, and renders nothing."""
        frames: dict[Site, list[int]] = defaultdict(list)
        for source, at in targets.items():
            frames[self.sites[source.node]] += at
        with self._sequence(frames):
            prepare(targets, self._workers, self._run_stage)

    def sinks(self, writes: Mapping[str, Sequence[int]]) -> dict[Output, Sequence[int]]:
        return {self._outputs[name, ""]: frames for name, frames in writes.items()}

    def source(self, node: str, name: str, is_pass: bool) -> Source:
        return self.sites[node].find(name)[0] if is_pass else self._outputs[node, name]

    def _share_out(self, frames: FrameRequest | None) -> dict[str, Sequence[int]]:
        sinks = [site for site in self.sites.values() if not site.node.outputs]
        if not sinks:
            raise self._graph.error(("nodes",), "the graph has no node that writes anything")
        wanted = None if frames is None else parse_frames(frames)
        writes = {site.name: _frames_of(site, wanted) for site in sinks}
        domains = [site.domain for site in sinks if site.domain]
        if domains and (outside := set(wanted or ()).difference(*writes.values())):
            shot = describe_frames(set().union(*domains))
            raise GraphError(f"the shot has frames {shot}, and not {describe_frames(outside)}")
        return {name: frames for name, frames in writes.items() if frames}

    def _check_writes(self, writes: Mapping[str, Sequence[int]]) -> None:
        targets = {self.sites[name]: frames for name, frames in writes.items()}
        for site, frames in targets.items():
            with blame(site.name, None, CleanplateError):
                site.node.check_frames(frames)
        refuse_overwrites(self.sites.values(), targets, self._graph.file)

    def _add(self, node: CheckedNode) -> None:
        kind = node.parameters.node
        inputs = {
            name: [self._connection(port, kind.inputs[name].type) for port in ports]
            for name, ports in node.inputs.items()
        }
        site = self.sites[node.name] = Site(node.name, node.parameters, inputs)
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
        for site in reversed(self.sites.values()):
            for connections in site.inputs.values() if site.name in frames else ():
                for connection in connections:
                    frames.setdefault(connection.node, set()).update(frames[site.name])
        with ExitStack() as stack:
            for name, site in self.sites.items():
                if name in frames:
                    with blame(name, None):
                        site.node.begin_sequence(sorted(frames[name]))
                    stack.callback(blame(name, None)(site.node.end_sequence))
            yield


def _frames_of(sink: Site, wanted: list[int] | None) -> Sequence[int]:
    if sink.domain is not None:
        return sink.domain if wanted is None else [f for f in wanted if f in sink.domain]
    frames = [STILL_FRAME] if wanted is None else wanted
    one_file = len({tuple(sink.node.files_written(frame)) for frame in frames[:2]}) == 1
    return frames[:1] if sink.constant and one_file else frames
