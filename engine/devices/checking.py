"""Holds a GPU's kernels to the CPU's results, on the arguments of a real render."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cleanplate.kernels.kernel import Kernel

if TYPE_CHECKING:
    from cleanplate.kernels.targets.gpu import Gpu

TOLERANCE = 1e-3
"""Of an element, relative to itself plus its array's mean size."""
MOST_ASTRAY = 0.02
"""The share of elements that may miss it: a last bit can tip a threshold or a search."""
_CALLS = 40


class KernelCheck:
    """Runs each kernel's first calls on the CPU too. For a render on one thread."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu, self._launch = gpu, gpu.launch
        self._calls: Counter[str] = Counter()
        self._astray: Counter[str] = Counter()
        self._written: Counter[str] = Counter()
        gpu.launch = self._checked
        gpu.replays.most_bytes = 0  # A recording cannot wait for results.

    @property
    def astray(self) -> dict[str, float]:
        """By kernel, the share of the elements written that miss the tolerance."""
        return {name: self._astray[name] / max(self._written[name], 1) for name in self._calls}

    def _checked(self, kernel: Kernel, shape: tuple[int, ...], given: Sequence[Any]) -> None:
        self._calls[kernel.name] += 1
        if self._calls[kernel.name] > _CALLS:
            self._launch(kernel, shape, given)
            return
        gpu = self._gpu
        before = {n: gpu.download(array) for n, array in enumerate(given) if gpu.holds(array)}
        on_cpu = [before[n].copy() if n in before else value for n, value in enumerate(given)]
        kernel.on_cpu(shape, *on_cpu)
        self._launch(kernel, shape, given)
        for n, old in before.items():
            expected, found = on_cpu[n], gpu.download(given[n])
            written = _differ(expected, old) | _differ(found, old)
            self._written[kernel.name] += int(np.count_nonzero(written))
            self._astray[kernel.name] += _count_astray(found[written], expected[written])


def _differ(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(a.view(f"u{a.itemsize}") != b.view(f"u{b.itemsize}"))


def _count_astray(found: NDArray[Any], expected: NDArray[Any]) -> int:
    if found.dtype.kind != "f":
        return int(np.count_nonzero(found != expected))
    sizes = np.abs(expected[np.isfinite(expected)])
    floor = TOLERANCE * sizes.mean(dtype=np.float64) if sizes.size else 0
    return int(np.count_nonzero(~np.isclose(found, expected, TOLERANCE, floor, equal_nan=True)))
