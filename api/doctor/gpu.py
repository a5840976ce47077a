"""Runs the kernels and a whole removal on a GPU, against the CPU's results."""

from tempfile import TemporaryDirectory

from cleanplate.api.doctor.trial import Trial
from cleanplate.engine.devices.checking import KernelCheck


def check_kernels(device: str) -> dict[str, float]:
    """By kernel, the share of its results that differ from the CPU's by more than the tolerance."""
    graph = Trial.generate().graph(lambda frame, fill: None)
    with TemporaryDirectory() as cache, graph.open(device=device, threads=1, cache=cache) as run:
        assert run.device.gpu
        check = KernelCheck(run.device.gpu)
        run.render()
    return check.astray
