"""`cleanplate task`."""

from typing import Annotated

from typer import Argument, Option

from cleanplate.cli.progress import PROGRESS_HELP, Style, show_progress
from cleanplate.cli.stopping import cancelled_by_sigterm


def task(
    job: Annotated[str, Argument(help="The job.json that `cleanplate farm` wrote.")],
    step: Annotated[int, Option(help="The step's number.")],
    frame: Annotated[int, Option(help="The task's first frame.")],
    progress: Annotated[Style, Option(help=PROGRESS_HELP)] = "auto",
) -> None:
    """Run one task of a farm job, as the farm does."""
    with cancelled_by_sigterm() as cancel, show_progress(progress) as report:
        from cleanplate.api import run_task

        run_task(job, step, frame, progress=report, cancel=cancel)
