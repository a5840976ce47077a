"""`cleanplate cache`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

from cleanplate.cli.sizes import describe_size, parse_size


def cache(
    action: Annotated[
        Literal["info", "clear", "limit"],
        Argument(help="Show its size, delete its entries, or set its size limit."),
    ],
    size: Annotated[
        int | None, Argument(help="For limit, such as 200G.", parser=parse_size, metavar="SIZE")
    ] = None,
    cache: Annotated[
        Path | None,
        Option(help="The folder.", show_default="$CLEANPLATE_CACHE, else the user's cache"),
    ] = None,
) -> None:
    """Show, clear or limit the disk cache."""
    from cleanplate.api import cache_folder

    if (action == "limit") != (size is not None):
        raise BadParameter("limit takes a size, and the other actions take none")
    folder = cache_folder(cache)
    if size is not None:
        folder.set_limit(size)
    elif action == "clear":
        folder.clear()
    sizes = [entry.size for entry in folder.entries()]
    print(f"folder: {folder.path}")
    print(f"entries: {len(sizes)}")
    print(f"size: {describe_size(sum(sizes))}")
    print(f"limit: {describe_size(folder.limit)}")
