"""`cleanplate review`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cleanplate.cli.options import Missing
from cleanplate.cli.rendering import renders

if TYPE_CHECKING:
    from cleanplate.api import Graph


@renders
def review(
    before: Annotated[Path, Argument(help="The plate, such as plate.####.exr.")],
    after: Annotated[Path, Argument(help="The result, such as clean.####.exr.")],
    output: Annotated[Path, Option(metavar="FOLDER", help="Where to write the page.")],
    mask: Annotated[
        list[Path] | None, Option(metavar="PATH", help="A matte to show. Repeatable.")
    ] = None,
    mask_channel: Annotated[str | None, Option(help="The masks' channel or layer.")] = None,
    provenance: Annotated[
        Path | None, Option(help="From `remove --provenance`, for confidence and sources.")
    ] = None,
    colour_space: Annotated[
        str | None, Option(help="The colour space of both shots.", show_default="detected")
    ] = None,
    missing: Missing = None,
) -> Graph:
    """Write a page that opens from disk, to play, wipe and inspect a result."""
    from cleanplate.review.graph import review_graph

    return review_graph(
        before,
        after,
        output,
        masks=mask or (),
        mask_channel=mask_channel,
        provenance=provenance,
        colour_space=colour_space,
        missing=missing,
    )
