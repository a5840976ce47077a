"""How a farm starts a task."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Launch:
    program: str
    job_file: Path

    def arguments(self, step: int, frame: str, progress: str) -> list[str]:
        """`frame` is the farm's token for it. A URI holds nothing that a farm expands."""
        job = self.job_file.as_uri()
        return ["task", job, f"--step={step}", f"--frame={frame}", f"--progress={progress}"]

    def shell_line(self, step: int, frame: str, progress: str) -> str:
        # Farms replace <TOKENS> and #TOKENS# even inside quotes, and empty quotes break them up.
        program = re.sub("[<#]", r"\g<0>''", shlex.quote(self.program))
        return " ".join([program, *self.arguments(step, frame, progress)])


def job_path(text: str) -> Path:
    return Path.from_uri(text) if text.startswith("file:") else Path(text)
