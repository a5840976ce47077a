"""Deadline's job and plugin files, and the arguments that submit them as one chain."""

from pathlib import Path

from cleanplate.engine.errors import GraphError
from cleanplate.engine.farm.job import Job
from cleanplate.engine.farm.launch import Launch


def files(job: Job, launch: Launch, output: Path) -> dict[Path, str]:
    """Deadline has no steps, so each is a job of one batch."""
    folder = launch.job_file.parent
    made, arguments = {}, ["-SubmitMultipleJobs", "-dependent"]
    for number, step in enumerate(job.steps, 1):
        job_info, plugin_info = folder / f"{step.name}.job", folder / f"{step.name}.plugin"
        made[job_info] = _lines(
            "Plugin=CommandLine",
            f"Name={job.name} {step.name}",
            f"BatchName={job.name}",
            f"Frames={step.task_range}",
            "ChunkSize=1",
        )
        # Only through a shell does this plugin read a task's output, and so its progress.
        made[plugin_info] = _lines(
            "ShellExecute=True",
            "Shell=sh",
            f"Arguments={launch.shell_line(number, '<STARTFRAME>', 'deadline')}",
        )
        arguments += ["-job", str(job_info), str(plugin_info)]
    return made | {output: _lines(*arguments)}


def _lines(*lines: str) -> str:
    for line in lines:
        if line.splitlines() != [line]:
            raise GraphError(f"Deadline's files cannot hold the line break in {line!r}")
    return "\n".join(lines) + "\n"
