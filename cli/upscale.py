"""`cleanplate upscale`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from cleanplate.cli.options import Missing
from cleanplate.cli.rendering import renders

if TYPE_CHECKING:
    from cleanplate.api import Graph


@renders
def upscale(
    plate: Annotated[Path, Argument(help="A still, or a shot such as plate.####.exr.")],
    output: Annotated[Path, Option(help="Where to write, such as large.####.exr.")],
    scale: Annotated[
        Literal[2, 4] | None,
        Option(help="How many times to enlarge.", show_default="2, or what --size needs"),
    ] = None,
    size: Annotated[
        str | None, Option(metavar="WxH", help="A delivery size, such as 3840x2160.")
    ] = None,
    unfiltered: Annotated[
        list[str] | None,
        Option(metavar="NAMES", help="More channels or layers that hold IDs, with commas."),
    ] = None,
    weights: Annotated[Path | None, Option(help="A file from `cleanplate train`.")] = None,
    colour_space: Annotated[
        str | None, Option(help="The plate's colour space.", show_default="detected")
    ] = None,
    missing: Missing = None,
) -> Graph:
    """Enlarge a plate with a neural network."""
    from cleanplate.api import upscale_graph

    return upscale_graph(
        plate,
        output,
        scale=scale,
        size=size,
        unfiltered=[name.strip() for names in unfiltered or () for name in names.split(",")],
        weights=weights,
        colour_space=colour_space,
        missing=missing,
    )
