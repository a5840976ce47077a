"""Compiles kernel bodies for CUDA. `cupyx.jit` is experimental, so only this file uses it."""

import linecache
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, Any

import cupy
import numpy as np
from cupyx import jit
from cupyx.jit import _compile, _cuda_types

from cleanplate.kernels.targets.source import rebound

if TYPE_CHECKING:
    from cleanplate.kernels.kernel import Kernel

HEADERS = "".join(f"#include <cupy/{name}.cuh>\n" for name in ("complex", "carray", "atomics"))
OPTIONS = ("-DCUPY_JIT_MODE", "--std=c++17")

# cupyx.jit takes no *args, so each body gets a launcher with its own number of them.
_AT_ONCE = """def launch(height, width, {arguments}):
    x, y, layer = jit.grid(3)
    if x < width and y < height:
        body({layer}int32(y), int32(x), {arguments})
"""
_IN_ORDER = """def launch(first, last, height, width, {arguments}):
    for layer in range(first, last):
        for n in range(int32(jit.grid(1)), height * width, int32(jit.gridsize(1))):
            body(layer, n // width, n % width, {arguments})
        jit.syncthreads()
"""
_BLOCK = 512
_ONE_BLOCK = 16 * _BLOCK
"""Up to this many elements, one block does all the layers sooner than a launch for each would."""

Kind = tuple[np.dtype[Any], int, bool] | type
"""An array's type, dimensions and whether it is contiguous, or a scalar's type."""

_compiling = Lock()
_compiled: dict[tuple[object, ...], Any] = {}

# Without this a device function cannot take a tuple, since CuPy caches it by its arguments' types.
_cuda_types.Tuple.__hash__ = lambda self: hash(str(self))


def _device_maths(value: object) -> object:
    return getattr(cupy, value.__name__) if isinstance(value, np.ufunc) or value is abs else value


@cache
def _device_function(function: Callable[..., Any]) -> Any:
    return jit.rawkernel(device=True)(rebound(function, _device_function, _device_maths))


def _launcher(kernel: Kernel, dimensions: int) -> Any:
    count = kernel.body.__code__.co_argcount - dimensions
    text = (_IN_ORDER if kernel.in_order else _AT_ONCE).format(
        arguments=", ".join(f"argument{n}" for n in range(count)),
        layer="int32(layer), " if dimensions == 3 else "",
    )
    # cupyx.jit reads functions back through inspect.
    name = f"<launcher of {kernel.name}>"
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    scope = {"jit": jit, "int32": np.int32, "body": _device_function(kernel.body)}
    exec(compile(text, name, "exec"), scope)
    return scope["launch"]


def cuda_source(kernel: Kernel, dimensions: int, kinds: Sequence[Kind]) -> tuple[str, str]:
    """The name and source of the kernel for arguments of these kinds. Needs no GPU."""
    types = [
        _cuda_types.CArray(*kind, True) if isinstance(kind, tuple) else _cuda_types.Scalar(kind)
        for kind in [np.int32] * (4 if kernel.in_order else 2) + list(kinds)
    ]
    with warnings.catch_warnings():
        # It warns that it is experimental, and about our decorators, which it rightly ignores.
        warnings.filterwarnings("ignore", module="cupyx?")
        launcher, attributes = _launcher(kernel, dimensions), ['extern "C"', "__global__"]
        result = _compile.transpile(launcher, attributes, "cuda", types, _cuda_types.void)
    return result.func_name, result.code


def launch(kernel: Kernel, shape: tuple[int, ...], arguments: Sequence[Any]) -> None:
    """Queues the kernel on the current stream. `jit`'s own call costs several times as much."""
    values, kinds = [], []
    for value in arguments:
        if isinstance(value, cupy.ndarray):
            kinds.append((value.dtype, value.ndim, value._c_contiguous))
        else:
            value = np.float32(value) if isinstance(value, float | np.floating) else np.int32(value)
            kinds.append(type(value))  # type: ignore[arg-type]
        values.append(value)
    if (function := _compiled.get(key := (kernel, *kinds))) is None:
        with _compiling:
            if (function := _compiled.get(key)) is None:
                name, source = cuda_source(kernel, len(shape), kinds)
                function = _compiled[key] = cupy.RawKernel(HEADERS + source, name, OPTIONS)
    layers, height, width = (1, *shape)[-3:]
    if min(shape) <= 0:
        return
    given = np.int32(height), np.int32(width), *values
    if not kernel.in_order:
        across, down = (32, 8) if height > 1 else (256, 1)
        function((-(-width // across), -(-height // down), layers), (across, down), given)
    elif height * width <= _ONE_BLOCK:
        function((1,), (_BLOCK,), (np.int32(0), np.int32(layers), *given))
    else:
        for layer in np.arange(layers, dtype=np.int32):
            function((-(-height * width // _BLOCK),), (_BLOCK,), (layer, layer + 1, *given))
