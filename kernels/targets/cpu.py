"""Compiles kernel bodies with numba, into serial loops that release the GIL."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
import platformdirs
from llvmlite import ir
from numba.extending import intrinsic

from cleanplate.kernels.targets.cpu_lanes import VECTORISED
from cleanplate.kernels.targets.source import rebound

# Contraction alone: NaN marks hidden pixels, and reordered sums would vary with the compiler.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}

body: Any = None  # Each launcher is given its own.


@intrinsic
def _promise_no_aliasing(_: Any) -> Any:
    """Without this promise LLVM will not vectorise a loop that gathers."""

    def mark(_context: Any, builder: Any, _signature: Any, _values: Any) -> None:
        for argument in builder.function.args:
            if isinstance(argument.type, ir.PointerType):
                argument.add_attribute("noalias")

    return numba.void(), mark


def _over_rows(_layers: int, top: int, bottom: int, width: int, *arguments: Any) -> None:
    _promise_no_aliasing()  # type: ignore[call-arg]
    for y in range(max(top, 0), bottom):
        for x in range(width):
            body(y, x, *arguments)


def _over_layers(
    layers: tuple[int, int], top: int, bottom: int, width: int, *arguments: Any
) -> None:
    _promise_no_aliasing()  # type: ignore[call-arg]
    for layer in range(max(layers[0], 0), layers[1]):
        for y in range(max(top, 0), bottom):
            for x in range(width):
                body(layer, y, x, *arguments)


def _single_precision(value: object) -> object:
    """In numba a Python float would widen the whole expression, which it does not in CUDA."""
    return np.float32(value) if isinstance(value, float) else value


@cache
def _inlined(function: Callable[..., Any]) -> Any:
    if function in VECTORISED:
        return VECTORISED[function]
    return numba.njit(rebound(function, _inlined, _single_precision), forceinline=True, **OPTIONS)


@cache
def _source_digest() -> str:
    """numba's cache misses edits to other files, so the launchers are named after all of them."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def launcher(function: Callable[..., None], dimensions: int) -> Callable[..., None]:
    loop = _over_rows if dimensions == 2 else _over_layers
    bound = FunctionType(loop.__code__, {**globals(), "body": _inlined(function)})
    bound.__qualname__ = f"{function.__module__}.{function.__name__}_{_source_digest()}"
    compiled = numba.njit(bound, nogil=True, **OPTIONS)
    _cache_outside_the_package(compiled)
    return compiled


def _cache_outside_the_package(compiled: Any) -> None:
    """pip leaves behind a cache beside the source, and its folders then hide the next install."""
    config: Any = numba.config
    chosen = config.CACHE_DIR
    config.CACHE_DIR = chosen or platformdirs.user_cache_dir("cleanplate-kernels")
    try:
        with suppress(RuntimeError):  # A read-only install, and a user without a home.
            compiled.enable_caching()
    finally:
        config.CACHE_DIR = chosen
