"""The `kernel` decorator: a body for one element, run over a grid.

A body takes its indices, (y, x) or (layer, y, x), and then its arguments. It runs where its arrays
are. Elements must not depend on each other, except on the earlier layers of a
`kernel_in_order`. An array that is written must not overlap another argument. Bodies keep to what
both numba and `cupyx.jit` accept: scalars that never change type, numpy's ufuncs and scalar types,
`min`, `max`, `abs`, and functions marked as `helper`.

A numpy array among a GPU's arrays is a table that never changes. It is uploaded once.
"""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cleanplate.kernels.arrays import current_gpu
from cleanplate.kernels.targets.source import helper
from cleanplate.kernels.threads import share

__all__ = ["Floats", "Grid", "Kernel", "Scalar", "helper", "kernel", "kernel_in_order"]

Floats = NDArray[np.float32]
# Inside a body, types are the compiler's: each target has its own arrays and scalars.
Grid = Any
Scalar = Any

SHARED_ELEMENTS = 400_000
BLOCK_ROWS = 64

_first_use = threading.Lock()


class Kernel:
    def __init__(self, body: Callable[..., None], in_order: bool) -> None:
        self.body = body
        self.in_order = in_order
        self.name = f"{body.__module__.rpartition('.')[2]}.{body.__name__.lstrip('_')}"
        self._launch: Callable[..., None] | None = None

    def __call__(self, shape: tuple[int, ...], *arguments: Any) -> None:
        if (gpu := current_gpu(None)) and any(map(gpu.holds, arguments)):
            there = [gpu.resident(a) if isinstance(a, np.ndarray) else a for a in arguments]
            gpu.launch(self, shape, there)
        else:
            self.on_cpu(shape, *arguments)

    def on_cpu(self, shape: tuple[int, ...], *arguments: Any) -> None:
        launch = self._launch or self._load(len(shape))
        values = [np.float32(a) if isinstance(a, float) else a for a in arguments]
        layers, height, width = (1, *shape)[-3:]
        if height * width < SHARED_ELEMENTS:
            launch((0, layers), 0, height, width, *values)
            return
        for layer in range(layers):

            def rows(top: int, layer: int = layer) -> None:
                launch((layer, layer + 1), top, min(top + BLOCK_ROWS, height), width, *values)

            share(rows, range(0, height, BLOCK_ROWS))

    def _load(self, dimensions: int) -> Callable[..., None]:
        with _first_use:
            from cleanplate.kernels.targets.cpu import launcher

            self._launch = self._launch or launcher(self.body, dimensions)
        return self._launch


def kernel(body: Callable[..., None]) -> Kernel:
    return Kernel(body, in_order=False)


def kernel_in_order(body: Callable[..., None]) -> Kernel:
    return Kernel(body, in_order=True)
