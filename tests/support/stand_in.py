"""Stands in for a GPU, to check on any machine that host and device arrays are never mixed.

Its arrays are numpy's behind a wall: as CuPy's do, they refuse to become numpy arrays unasked.
Its kernels are the CPU's, so it says nothing of what CUDA computes.
"""

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from cleanplate.engine.cache.memory import MemoryCache
from cleanplate.engine.devices import choice
from cleanplate.engine.devices.device import Device

recording = []


def opened(value, strict=True):
    if isinstance(value, Walled):
        return value.array
    if isinstance(value, tuple | list):
        return type(value)(opened(item, strict) for item in value)
    if isinstance(value, dict):
        return {name: opened(item) for name, item in value.items()}
    assert not (strict and isinstance(value, np.ndarray)), "a host array met a device array"
    return value


def walled(value):
    if isinstance(value, tuple | list):
        return type(value)(map(walled, value))
    return Walled(np.asarray(value)) if isinstance(value, np.ndarray | np.generic) else value


def waited(array):
    assert not recording, f"{recording} cannot be replayed: it waits for the device"
    return array


class Walled(NDArrayOperatorsMixin):
    def __init__(self, array):
        self.array = array

    def __array__(self, *args, **kwargs):
        raise TypeError("a device array was used on the host")

    def __array_ufunc__(self, ufunc, method, *inputs, **named):
        return walled(getattr(ufunc, method)(*opened(inputs), **opened(named)))

    def __array_function__(self, function, types, arguments, named):
        return walled(function(*opened(arguments), **opened(named)))

    def __getattr__(self, name):
        value = getattr(self.array, name)
        if not callable(value):
            return walled(value)
        return lambda *arguments, **named: walled(value(*opened(arguments), **opened(named)))

    def __getitem__(self, index):
        return walled(self.array[opened(index)])

    def __setitem__(self, index, value):
        self.array[opened(index)] = opened(value)

    def __len__(self):
        return len(self.array)

    def __iter__(self):
        return (self[n] for n in range(len(self)))

    def __bool__(self):
        return bool(waited(self.array))

    def __float__(self):
        return float(waited(self.array))


class StandIn:
    """Use it with one thread."""

    index, model, budget = 0, "stand-in", 1 << 34

    def __init__(self, monkeypatch):
        self.replays, self.residents = self, {}
        monkeypatch.setattr(choice, "_gpu", self.chosen)

    def chosen(self, settings):
        self.budget = settings.video_memory or StandIn.budget
        return Device(self, "cpu", settings.cache_folder, MemoryCache(self.budget // 4)), ""

    def enter(self):
        pass

    close = enter

    def holds(self, value):
        return isinstance(value, Walled)

    def empty(self, shape, dtype):
        return Walled(np.full(shape, np.nan if dtype is np.float32 else 1, dtype))

    def upload(self, array):
        return Walled(waited(array).copy())

    def resident(self, array):
        if id(array) not in self.residents:
            self.residents[id(array)] = array, Walled(array.copy())
        there = self.residents[id(array)][1]
        assert np.array_equal(array, there.array, equal_nan=True), "a resident array was changed"
        return there

    def download(self, array):
        return waited(array.array).copy()

    def launch(self, kernel, shape, arguments):
        kernel.on_cpu(shape, *opened(arguments))

    def call(self, function, arguments, named):
        recording.append(function.__name__)
        try:
            return function(*arguments, **named)
        finally:
            recording.pop()


def kind(value):
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous
    return np.float32 if isinstance(value, float | np.floating) else np.int32
