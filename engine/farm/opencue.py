"""An OpenCue job specification, made by OpenCue's own library."""

import re
from pathlib import Path

from cleanplate.engine.errors import GraphError
from cleanplate.engine.farm.job import Job
from cleanplate.engine.farm.launch import Launch


def files(job: Job, launch: Launch, output: Path) -> dict[Path, str]:
    try:
        from outline import Outline
        from outline.cuerun import OutlineLauncher
        from outline.modules.shell import Shell
    except ImportError:
        raise GraphError("an OpenCue job needs: pip install 'cleanplate[opencue]'") from None

    # Cuebot takes no other characters in a name.
    outline = Outline(name=re.sub(r"[^A-Za-z0-9_.]+", "_", job.name).ljust(3, "_"))
    booking = {"cores": job.threads} if job.threads else {}
    if job.device != "cpu":
        booking["gpus"] = 1
    earlier = None
    for number, step in enumerate(job.steps, 1):
        command = launch.shell_line(number, "#IFRAME#", "lines")
        layer = Shell(step.name, command=command, range=step.task_range, threadable=True, **booking)
        outline.add_layer(layer)
        if earlier:
            layer.depend_all(earlier)
        earlier = layer
    return {output: OutlineLauncher(outline, nomail=True).serialize(use_pycuerun=False) + "\n"}
