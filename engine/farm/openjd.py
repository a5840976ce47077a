"""An Open Job Description template."""

import json
from pathlib import Path
from typing import Any

import yaml

from cleanplate.engine.farm.job import Job
from cleanplate.engine.farm.launch import Launch

_SECONDS_TO_STOP = 120


def files(job: Job, launch: Launch, output: Path) -> dict[Path, str]:
    steps: list[dict[str, Any]] = []
    for number, step in enumerate(job.steps, 1):
        frames = {"name": "Frame", "type": "INT", "range": step.task_range.replace("x", ":")}
        run = {
            "command": "{{Param.Program}}",
            "args": launch.arguments(number, "{{Task.Param.Frame}}", "openjd"),
            "cancelation": {
                "mode": "NOTIFY_THEN_TERMINATE",
                "notifyPeriodInSeconds": _SECONDS_TO_STOP,
            },
        }
        entry: dict[str, Any] = {"name": step.name}
        if steps:
            entry["dependencies"] = [{"dependsOn": steps[-1]["name"]}]
        if job.device != "cpu":
            entry["hostRequirements"] = {"amounts": [{"name": "amount.worker.gpu", "min": 1}]}
        entry["parameterSpace"] = {"taskParameterDefinitions": [frames]}
        steps.append(entry | {"script": {"actions": {"onRun": run}}})
    template = {
        "specificationVersion": "jobtemplate-2023-09",
        "name": "{{Param.Name}}",
        # The format cannot escape braces, but it leaves those in a parameter's value alone.
        "parameterDefinitions": [
            {"name": "Name", "type": "STRING", "default": job.name},
            {"name": "Program", "type": "STRING", "default": launch.program},
        ],
        "steps": steps,
    }
    if output.suffix.lower() == ".json":
        return {output: json.dumps(template, indent=2) + "\n"}
    return {output: yaml.safe_dump(template, sort_keys=False)}
