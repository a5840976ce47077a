"""Makes a job of a graph."""

from dataclasses import replace
from pathlib import Path

from cleanplate.engine.errors import GraphError
from cleanplate.engine.farm.job import Job
from cleanplate.engine.farm.pins import graph_pins, machine_pins
from cleanplate.engine.farm.steps import plan_steps
from cleanplate.engine.graph.check import check
from cleanplate.engine.graph.declaration import GraphDeclaration
from cleanplate.engine.graph.file import graph_text, parse_graph
from cleanplate.engine.graph.parameters import is_path
from cleanplate.engine.graph.registry import Registry
from cleanplate.engine.schedule.frames import FrameRequest
from cleanplate.engine.schedule.session import Session
from cleanplate.engine.schedule.settings import Settings


def make_job(
    graph: GraphDeclaration,
    registry: Registry,
    settings: Settings,
    *,
    name: str,
    chunk: int,
    frames: FrameRequest | None,
    memory: int | None,
) -> Job:
    if chunk < 1:
        raise GraphError(f"a chunk needs at least 1 frame, not {chunk}")
    if "auto" in (settings.device, settings.runtime):
        raise GraphError("a job needs one device and one runtime for all its workers, not auto")
    # The workers' GPU need not be here.
    local = replace(settings, device="cpu", runtime="torch")
    with Session(graph, local) as session:
        writes = session.writes(frames)
    text = graph_text(_with_absolute_paths(graph), graph.folder)
    with Session(parse_graph(text.encode(), registry), local) as session:
        return Job(
            name=name,
            graph=text,
            scale=settings.scale,
            device=settings.device,
            runtime=settings.runtime,
            cache=settings.cache_folder,
            threads=settings.threads,
            memory=memory,
            pins=machine_pins() | graph_pins(session),
            steps=tuple(plan_steps(session.sinks(writes), chunk)),
        )


def _with_absolute_paths(graph: GraphDeclaration) -> GraphDeclaration:
    """A worker has another working folder, and may have another home."""
    nodes = dict(graph.nodes)
    for checked in check(graph):
        declared = nodes[checked.name]
        paths = {
            parameter: value
            for parameter, value in checked.parameters.node
            if parameter in declared.parameters
            and is_path(declared.type, parameter)
            and isinstance(value, Path | list | tuple)
        }
        nodes[checked.name] = replace(declared, parameters=declared.parameters | paths)
    return replace(graph, nodes=nodes)
