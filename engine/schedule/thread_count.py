"""How many threads a graph gets when none is asked for."""

import logging
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress

from cleanplate.engine.errors import NodeError
from cleanplate.engine.schedule.machine import (
    memory_limit,
    memory_per_thread,
    threads_that_fit,
    usable_cores,
)
from cleanplate.engine.schedule.outputs import Output
from cleanplate.engine.schedule.site import STILL_FRAME
from cleanplate.engine.schedule.workspace import Workspace, blame
from cleanplate.engine.values.types import IMAGE


def default_threads(workspace: Workspace, outputs: Iterable[Output]) -> int:
    pixels = max(_source_areas(outputs), default=0)
    fitting = threads_that_fit(pixels, workspace.settings.memory)
    if not fitting:
        needed = memory_per_thread(pixels) + workspace.settings.memory
        workspace.note(
            f"this render may need {needed >> 20}M of memory and may use "
            f"{memory_limit() >> 20}M, so the system may kill it",
            logging.WARNING,
        )
    return max(min(usable_cores(), fitting), 1)


def _source_areas(outputs: Iterable[Output]) -> Iterator[int]:
    """From the first header of each node that reads pictures. The render reports failures."""
    for output in outputs:
        site, frame = output.site, (output.domain or [STILL_FRAME])[0]
        with suppress(NodeError), blame(site.name, frame):
            if output.type is IMAGE and not site.inputs and site.node.files_read(frame):
                yield math.prod(output.definition(frame).shape)
