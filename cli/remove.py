"""`cleanplate remove`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from cleanplate.cli.rendering import renders

if TYPE_CHECKING:
    from cleanplate.api import Graph


@renders
def remove(
    plate: Annotated[Path, Argument(help="The shot, such as plate.####.exr.")],
    mask: Annotated[
        list[Path], Option(metavar="PATH", help="A matte of what to remove. Repeatable.")
    ],
    output: Annotated[Path, Option(help="Where to write, such as clean.####.exr.")],
    holdout: Annotated[
        list[Path] | None, Option(metavar="PATH", help="A matte of foreground to keep. Repeatable.")
    ] = None,
    mask_channel: Annotated[str | None, Option(help="The masks' channel or layer.")] = None,
    holdout_channel: Annotated[str | None, Option(help="The holdouts' channel or layer.")] = None,
    grow: Annotated[float | None, Option(help="Grow the masks by this many pixels.")] = None,
    feather: Annotated[float | None, Option(help="Soften outward by this many pixels.")] = None,
    matte_mode: Annotated[
        Literal["replace", "mix"],
        Option(help="Replace every pixel with any matte in full, or mix by the matte."),
    ] = "replace",
    channels: Annotated[
        list[str] | None,
        Option(metavar="NAMES", help="Channels or layers to clean besides RGB, with commas."),
    ] = None,
    colour_space: Annotated[
        str | None, Option(help="The plate's colour space.", show_default="detected")
    ] = None,
) -> "Graph":
    """Remove what a matte covers from a plate."""
    from cleanplate.api import remove_graph

    return remove_graph(
        plate,
        mask,
        output,
        holdouts=holdout or (),
        mask_channel=mask_channel,
        holdout_channel=holdout_channel,
        colour_space=colour_space,
        grow=grow,
        feather=feather,
        matte_mode=matte_mode,
        channels=[name.strip() for names in channels or () for name in names.split(",")],
    )
