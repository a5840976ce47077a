"""`cleanplate train`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from cleanplate.cli.progress import show_progress
from cleanplate.cli.stopping import cancelled_by_sigterm


def train(
    model: Annotated[
        Literal["upscale2", "upscale4", "inpaint", "mesh", "polish"],
        Argument(help="What to train."),
    ],
    data: Annotated[Path | None, Option(help="A folder of stills and sequences.")] = None,
    shot: Annotated[
        Path | None, Option(help="Adapt the shipped weights to this plate instead.")
    ] = None,
    mask: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="What of the shot not to learn from. Repeatable."),
    ] = None,
    mask_channel: Annotated[str | None, Option(help="The masks' channel or layer.")] = None,
    colour_space: Annotated[
        str | None, Option(help="The shot's colour space.", show_default="detected")
    ] = None,
    output: Annotated[
        Path | None, Option(help="The weights to write.", show_default="MODEL.safetensors")
    ] = None,
    preset: Annotated[
        Literal["compact", "paper"], Option(help="The layer sizes, for upscaling and inpainting.")
    ] = "compact",
    start: Annotated[Path | None, Option("--from", help="Weights to start from.")] = None,
    steps: Annotated[
        int | None, Option(help="How long to train.", show_default="by the model")
    ] = None,
    minutes: Annotated[
        float | None, Option(help="How long to train, by the clock.", show_default="5 with --shot")
    ] = None,
    batch: Annotated[
        int | None, Option(min=1, max=4096, help="Examples a step.", show_default="by the model")
    ] = None,
    rehearsals: Annotated[
        int | None,
        Option(
            min=1,
            max=50_000,
            help="Shots that inpaint and polish learn from.",
            show_default="by the run's length",
        ),
    ] = None,
    workers: Annotated[
        int, Option(min=0, max=256, help="More processes, which make the examples.")
    ] = 0,
    seed: Annotated[int, Option(min=0, help="Picks the first weights and the examples.")] = 0,
    device: Annotated[Literal["auto", "cpu", "cuda"], Option(help="Where to train.")] = "auto",
    threads: Annotated[
        int | None, Option(min=1, max=1024, help="CPU threads.", show_default="one a core")
    ] = None,
) -> None:
    """Train a network, or adapt one to a shot. Run it again to resume."""
    from cleanplate.training.request import Request

    request = Request(
        model=model,
        output=output or Path(f"{model}.safetensors"),
        data=data,
        shot=shot,
        masks=mask or (),
        mask_channel=mask_channel,
        colour_space=colour_space,
        preset=preset,
        start=start,
        steps=steps,
        minutes=minutes,
        batch=batch,
        rehearsals=rehearsals,
        workers=workers,
        seed=seed,
        device=device,
        threads=threads,
    )
    from cleanplate.training import run

    with show_progress() as progress:
        run.train(request, progress, cancelled_by_sigterm)
