"""`cleanplate farm`."""

import logging
import os
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from cleanplate.cli.graph_file import Assignments, GraphFile, load
from cleanplate.cli.sizes import parse_size


def _workers(description: str, **settings: Any) -> Any:
    return Option(help=description, rich_help_panel="Workers", **settings)


def farm(
    graph: GraphFile,
    to: Annotated[Literal["openjd", "opencue", "deadline"], Option(help="The kind of farm.")],
    output: Annotated[Path, Option(help="The file to submit, where the workers can read it.")],
    chunk: Annotated[int, Option(help="Frames to a task.")] = 24,
    frames: Annotated[
        str | None, Option(help="Such as 1001-1048x2,1060.", metavar="RANGE", show_default="all")
    ] = None,
    scale: Annotated[float, Option(help="Render a proxy at this fraction of the size.")] = 1.0,
    name: Annotated[str | None, Option(help="The job's name.", show_default="the graph's")] = None,
    assignments: Assignments = None,
    cache: Annotated[
        Path | None, _workers("A folder that they share.", show_default="$CLEANPLATE_CACHE")
    ] = None,
    program: Annotated[
        str | None, _workers("Their cleanplate, or a wrapper of it.", show_default="this one")
    ] = None,
    device: Annotated[str, _workers("cpu, cuda or cuda:N.")] = "cpu",
    runtime: Annotated[str, _workers("What runs networks: torch or tensorrt.")] = "torch",
    threads: Annotated[int | None, _workers("For each task.", show_default="one a core")] = None,
    memory: Annotated[
        int | None,
        _workers("The memory cache's budget.", parser=parse_size, metavar="SIZE"),
    ] = None,
) -> None:
    """Write a graph file's render as a job for a render farm."""
    from cleanplate.api import write_job

    job = write_job(
        load(graph, assignments),
        to,
        output,
        chunk=chunk,
        frames=frames,
        name=name,
        program=program,
        cache=cache,
        scale=scale,
        device=device,
        runtime=runtime,
        threads=threads,
        memory=memory,
    )
    for step in job.steps:
        count = len(step.tasks())
        print(f"{step.name}: {count} task{'s' * (count > 1)}")
    if not (cache or os.environ.get("CLEANPLATE_CACHE")):
        logging.getLogger("cleanplate").warning(
            "workers that do not share %s will repeat the analysis; name a folder with --cache",
            job.cache,
        )
