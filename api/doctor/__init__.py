"""Checks an installation, and its GPU against its CPU."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain

from cleanplate.api.doctor import gpu, installation
from cleanplate.api.doctor.finding import Finding
from cleanplate.engine.devices.choice import choose
from cleanplate.engine.schedule.machine import usable_cores
from cleanplate.engine.schedule.settings import Settings


def diagnose(
    device: str = "auto", runtime: str = "auto"
) -> Iterator[tuple[str, Iterable[Finding]]]:
    """Headings with their findings, which are made as they are read."""
    yield "Versions", installation.versions()
    yield "Colour", installation.colour_config()
    yield "Caches", installation.caches()
    yield "Plugins", installation.plugins()
    chosen, sentence = choose(Settings(device=device, runtime=runtime))
    with closing(chosen):
        subject, _, text = sentence.partition(": ")
        yield "Devices", [Finding("cores", str(usable_cores())), Finding(subject, text)]
    if chosen.gpu:
        kernels = chain(gpu.check_kernels(chosen.name), gpu.check_removal(chosen.name))
        yield "Kernels, against the CPU", kernels
        yield "Models, against the CPU", gpu.check_models(device, runtime)
