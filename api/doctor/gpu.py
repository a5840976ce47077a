"""Runs the kernels, a whole removal and the models on a GPU, against the CPU's results."""

from collections.abc import Callable, Iterator
from contextlib import closing
from tempfile import TemporaryDirectory

import numpy as np

from cleanplate.api.doctor.finding import Finding
from cleanplate.api.doctor.trial import Trial
from cleanplate.api.models import declared_models
from cleanplate.engine.devices.checking import MOST_ASTRAY, KernelCheck
from cleanplate.engine.devices.choice import choose
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.inference.declared import DeclaredModel
from cleanplate.engine.schedule.settings import Settings
from cleanplate.kernels.threads import Pool

MOST_DECIBELS = 0.1
_MODEL_SIZE = 96, 160


def run_on[T](settings: Settings, work: Callable[[], T]) -> T:
    """On a thread of its own that has that device, as a node's work would be."""
    with closing(choose(settings)[0]) as device, closing(Pool(1, device.enter)) as pool:
        return pool.submit(work).result()


def check_kernels(device: str) -> Iterator[Finding]:
    graph = Trial.generate().graph(lambda frame, fill: None)
    with TemporaryDirectory() as cache, graph.open(device=device, threads=1, cache=cache) as run:
        assert run.device.gpu
        check = KernelCheck(run.device.gpu)
        run.render()
    for name, share in sorted(check.astray.items()):
        yield Finding(name, f"{share:.2%} of its results differ", share <= MOST_ASTRAY)


def check_removal(device: str) -> Iterator[Finding]:
    trial = Trial.generate()
    found, expected = (trial.decibels(trial.remove(device=name)) for name in (device, "cpu"))
    text = f"{found:.2f} dB, and {expected:.2f} on the CPU"
    yield Finding("removal", text, abs(found - expected) <= MOST_DECIBELS)


def check_models(device: str, runtime: str = "auto") -> Iterator[Finding]:
    there, here = Settings(device=device, runtime=runtime), Settings(device="cpu")
    for name, model in declared_models().items():

        def result(model: DeclaredModel = model) -> np.ndarray:
            return model.run(*model.example(*_MODEL_SIZE))

        try:
            apart = float(np.abs(run_on(there, result) - run_on(here, result)).max())
        except CleanplateError as error:
            yield Finding(name, str(error), False)
        else:
            text = f"differs by {apart:.1e}, of {model.tolerance:.0e} allowed"
            yield Finding(name, text, apart <= model.tolerance)
