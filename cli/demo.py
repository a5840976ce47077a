"""`cleanplate demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from cleanplate.cli.progress import show_progress


def demo(
    output: Annotated[Path, Option(help="The folder to write to.")] = Path("cleanplate-demo"),
) -> None:
    """Make a small shot, clean it, and save a before-and-after picture."""
    from cleanplate.api import run_demo

    with show_progress() as progress:
        picture = run_demo(output, progress=progress)
    print(f"Before and after: {picture}")
