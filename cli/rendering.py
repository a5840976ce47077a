"""The options that every rendering command shares. Such a command only builds a graph."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cleanplate.cli.progress import PROGRESS_HELP, Style, show_progress
from cleanplate.cli.sizes import parse_size
from cleanplate.cli.stopping import cancelled_by_sigterm

if TYPE_CHECKING:
    from cleanplate.api import Graph, Options


def _movie(description: str, **settings: Any) -> Any:
    return typer.Option(help=description, rich_help_panel="Movies", **settings)


def _option(description: str, **settings: Any) -> Any:
    return typer.Option(help=description, rich_help_panel="Rendering", **settings)


def render(
    graph: Graph,
    *,
    frames: Annotated[
        str | None, _option("Such as 1001-1048x2,1060.", metavar="RANGE", show_default="all")
    ] = None,
    scale: Annotated[float, _option("Render a proxy at this fraction of the size.")] = 1.0,
    threads: Annotated[int | None, _option("Worker threads.", show_default="one a core")] = None,
    memory: Annotated[
        int | None,
        _option(
            "The memory cache's budget.", parser=parse_size, metavar="SIZE", show_default="768M"
        ),
    ] = None,
    cache: Annotated[
        Path | None,
        _option("Where analysis is kept.", show_default="$CLEANPLATE_CACHE, else the user's cache"),
    ] = None,
    device: Annotated[str, _option("auto, cpu, cuda or cuda:N.")] = "auto",
    runtime: Annotated[str, _option("What runs networks: auto, torch or tensorrt.")] = "auto",
    video_memory: Annotated[
        int | None,
        _option(
            "The GPU's budget.", parser=parse_size, metavar="SIZE", show_default="80% of the free"
        ),
    ] = None,
    resume: Annotated[
        bool, _option("Skip frames that this same graph has made from these same inputs.")
    ] = False,
    progress: Annotated[Style, _option(PROGRESS_HELP)] = "auto",
    save_graph: Annotated[
        Path | None, _option("Write the graph to this file, and render nothing.")
    ] = None,
    first_frame: Annotated[
        int | None, _movie("The number of a movie's first frame.", show_default="1")
    ] = None,
    codec: Annotated[
        str | None, _movie("prores, h264 or hevc.", show_default="prores in MOV, h264 in MP4")
    ] = None,
    movie_quality: Annotated[
        str | None, _movie("A ProRes profile; else a rate factor from 0 to 51, or lossless.")
    ] = None,
    frame_rate: Annotated[
        str | None, _movie("For a movie made from files.", show_default="their header's, or 24")
    ] = None,
) -> None:
    from cleanplate.api import set_movie_options

    set_movie_options(
        graph, first_frame=first_frame, codec=codec, quality=movie_quality, frame_rate=frame_rate
    )
    if save_graph:
        if frames is not None or scale != 1:
            raise typer.BadParameter("a graph holds no --frames or --scale; give them to `run`")
        graph.validate()
        graph.save(save_graph)
        return
    options: Options = {"scale": scale, "threads": threads, "cache": cache}
    options |= {"device": device, "runtime": runtime, "video_memory": video_memory}
    if memory is not None:
        options["memory"] = memory
    with (
        cancelled_by_sigterm() as options["cancel"],
        show_progress(progress) as options["progress"],
    ):
        graph.render(frames, resume=resume, **options)


def renders(build: Callable[..., Graph]) -> Callable[..., None]:
    """Makes a command, with the options of `render`, of a function that returns a graph.

    An option of the function's own replaces the shared one of that name.
    """
    # Its result's type is not imported until it runs.
    own = inspect.signature(build, annotation_format=Format.FORWARDREF).parameters
    _, *offered = inspect.signature(render, annotation_format=Format.FORWARDREF).parameters.values()
    shared = [option for option in offered if option.name not in own]

    @wraps(build)
    def command(**arguments: Any) -> None:
        options = {option.name: arguments.pop(option.name) for option in shared}
        render(build(**arguments), **options)

    command.__signature__ = inspect.Signature([*own.values(), *shared])  # type: ignore[attr-defined]
    command.__annotations__ = {p.name: p.annotation for p in (*own.values(), *shared)}
    del command.__wrapped__
    return command
