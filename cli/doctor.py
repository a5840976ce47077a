"""`cleanplate doctor`."""

from typing import Annotated

from typer import Exit, Option


def doctor(
    device: Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    runtime: Annotated[str, Option(help="What runs networks: auto, torch or tensorrt.")] = "auto",
) -> None:
    """Report on the installation, and check a GPU's results against the CPU's."""
    from cleanplate.api import diagnose

    healthy = True
    for heading, findings in diagnose(device, runtime):
        print(heading, flush=True)
        for finding in findings:
            verdict = "" if finding.healthy else "FAILED: "
            print(f"  {finding.subject:24}{verdict}{finding.text}", flush=True)
            healthy &= finding.healthy
    raise Exit(not healthy)
