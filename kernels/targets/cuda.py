"""Turns kernel bodies into CUDA source. `cupyx.jit` is experimental, so only this file uses it."""

import linecache
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import cupy
import numpy as np
from cupyx import jit
from cupyx.jit import _compile, _cuda_typerules, _cuda_types

from cleanplate.kernels.targets.source import rebound

# cupyx.jit takes no *args, so each body gets a launcher with its own number of them.
LAUNCHER = """def launch(layer, height, width, {arguments}):
    x, y = jit.grid(2)
    if x < width and y < height:
        body({layer}int32(y), int32(x), {arguments})
"""


# Without this a device function cannot take a tuple, since CuPy caches it by its arguments' types.
_cuda_types.Tuple.__hash__ = lambda self: hash(str(self))


def _device_maths(value: object) -> object:
    return getattr(cupy, value.__name__) if isinstance(value, np.ufunc) or value is abs else value


@cache
def _device_function(function: Callable[..., Any]) -> Any:
    return jit.rawkernel(device=True)(rebound(function, _device_function, _device_maths))


def _launcher(function: Callable[..., None], dimensions: int) -> Any:
    count = function.__code__.co_argcount - dimensions
    text = LAUNCHER.format(
        arguments=", ".join(f"argument{n}" for n in range(count)),
        layer="layer, " if dimensions == 3 else "",
    )
    # cupyx.jit reads functions back through inspect.
    name = f"<launcher of {function.__name__}>"
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    scope = {"jit": jit, "int32": np.int32, "body": _device_function(function)}
    exec(compile(text, name, "exec"), scope)
    return scope["launch"]


def _cuda_type(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return _cuda_types.CArray(argument.dtype, argument.ndim, argument.flags.c_contiguous, True)
    return _cuda_typerules.get_ctype_from_scalar("cuda", argument)


def cuda_source(function: Callable[..., None], dimensions: int, arguments: Sequence[Any]) -> str:
    """The kernel for arguments of these types. Needs no GPU."""
    types = [_cuda_type(argument) for argument in (0, 0, 0, *arguments)]
    with warnings.catch_warnings():
        # It warns that it is experimental, and about our decorators, which it rightly ignores.
        warnings.filterwarnings("ignore", module="cupyx?")
        result = _compile.transpile(
            _launcher(function, dimensions), ["__global__"], "cuda", types, _cuda_types.void
        )
    return str(result.code)
