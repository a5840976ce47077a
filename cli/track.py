"""`cleanplate track`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from cleanplate.cli.options import CUTS, KEY, MODEL, Missing, parse_cuts
from cleanplate.cli.rendering import renders

if TYPE_CHECKING:
    from cleanplate.api import Graph


@renders
def track(
    plate: Annotated[Path, Argument(help="The shot, such as plate.####.exr.")],
    key: Annotated[list[str], Option(**KEY)],
    output: Annotated[Path, Option(help="Where to write, such as matte.####.exr.")],
    method: Annotated[
        Literal["sam2", "flow", "points"] | None,
        Option(
            help="sam2 is the most accurate, flow needs no download, and points is for markers.",
            show_default="sam2, or points for markers",
        ),
    ] = None,
    model: Annotated[str | None, Option(**MODEL)] = None,
    separate: Annotated[bool, Option(help="Give each named object its own channel.")] = False,
    cover: Annotated[bool, Option(help="Cover the object, with a margin, as remove does.")] = False,
    shutter: Annotated[
        float | None, Option(help="Cover the blur of this many frames of motion, such as 0.5.")
    ] = None,
    grow: Annotated[float | None, Option(help="Grow the matte by this many pixels.")] = None,
    cuts: Annotated[str | None, Option(**CUTS)] = None,
    mask_channel: Annotated[str | None, Option(help="The masks' channel or layer.")] = None,
    colour_space: Annotated[
        str | None, Option(help="The plate's colour space.", show_default="detected")
    ] = None,
    missing: Missing = None,
) -> Graph:
    """Make a matte for a whole shot from keys on a few frames."""
    from cleanplate.api import track_graph

    return track_graph(
        plate,
        key,
        output,
        method=method,
        model=model,
        mask_channel=mask_channel,
        colour_space=colour_space,
        missing=missing,
        cuts=parse_cuts(cuts),
        cover=cover,
        shutter=shutter,
        grow=grow,
        separate=separate,
    )
