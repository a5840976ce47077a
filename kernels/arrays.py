"""Arrays in the host's memory or a GPU's.

Everything in `kernels` takes either kind, and gives the kind it was given: numpy's functions hand
CuPy's arrays to CuPy by themselves, and new arrays are made `like` one at hand. On the CPU,
nothing here copies.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

if TYPE_CHECKING:
    from cleanplate.kernels.targets.gpu import Gpu


_ON_HOST = np.ndarray, np.generic

_gpu: ContextVar[Gpu] = ContextVar("gpu")
current_gpu = _gpu.get


def use(gpu: Gpu) -> None:
    """From now on, this thread uploads to that GPU."""
    gpu.enter()
    _gpu.set(gpu)


def on_gpu(array: NDArray[Any]) -> bool:
    return not isinstance(array, _ON_HOST)


def empty(shape: tuple[int, ...], like: NDArray[Any], dtype: DTypeLike = np.float32) -> Any:
    allocate = np.empty if isinstance(like, np.ndarray) else _gpu.get().empty
    return allocate(shape, dtype)


def full(
    shape: tuple[int, ...], value: float, like: NDArray[Any], dtype: DTypeLike = np.float32
) -> Any:
    array = empty(shape, like, dtype)
    array.fill(value)
    return array


def zeros(shape: tuple[int, ...], like: NDArray[Any], dtype: DTypeLike = np.float32) -> Any:
    # numpy's own zeros cost nothing where they are never written.
    return np.zeros(shape, dtype) if isinstance(like, np.ndarray) else full(shape, 0, like, dtype)


def upload[A: NDArray[Any]](array: A) -> A:
    """On this thread's GPU, if it has one."""
    gpu = _gpu.get(None)
    return cast(A, gpu.upload(array)) if gpu and isinstance(array, np.ndarray) else array


def resident[A: NDArray[Any]](array: A) -> A:
    """As `upload`, for an array that never changes: it goes up once, and stays while it lives."""
    gpu = _gpu.get(None)
    return cast(A, gpu.resident(array)) if gpu and isinstance(array, np.ndarray) else array


def beside[A: NDArray[Any]](array: A, like: NDArray[Any]) -> A:
    """Where `like` is."""
    return upload(array) if on_gpu(like) else download(array)


def download[A: NDArray[Any]](array: A) -> A:
    return cast(A, _gpu.get().download(array)) if on_gpu(array) else array


def contiguous[A: NDArray[Any]](array: A) -> A:
    return array if array.flags.c_contiguous else array.copy()


def replayed[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """On a GPU, its many small launches are recorded for each shape, and then replayed as one.

    It must be a function of its arguments alone, change none of them, and never wait for a value.
    The first is an array or a tuple of them.
    """

    @wraps(function)
    def either(*arguments: P.args, **named: P.kwargs) -> T:
        first: Any = arguments[0]
        if isinstance(first[0] if isinstance(first, tuple) else first, np.ndarray):
            return function(*arguments, **named)
        return cast(T, _gpu.get().replays.call(function, arguments, named))

    return either
