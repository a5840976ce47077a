"""How a node tells `doctor` and the tests which networks it runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cleanplate.engine.inference.model import LocalModel, Model
from cleanplate.engine.inference.runner import run, run_tiled
from cleanplate.engine.media.depth import Floats
from cleanplate.kernels import arrays


@dataclass(frozen=True)
class DeclaredModel:
    load: Callable[[], Model]
    example: Callable[[int, int], Sequence[Floats]]
    """Plausible inputs of a height and a width, the same every time."""
    tolerance: float
    """The most by which a value of its result on an example may differ between devices."""

    def run(self, *inputs: Floats) -> Floats:
        """As a node would, on the calling thread's device and runtime."""
        model = self.load()
        if not isinstance(model, LocalModel):
            return run(model, *inputs)
        (planes,) = inputs
        height, width = (model.scale * length for length in planes.shape[-2:])
        out: Floats = np.moveaxis(arrays.empty((height, width, len(planes)), planes), 2, 0)
        run_tiled(model, planes, out)
        return out
