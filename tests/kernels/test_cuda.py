"""Every kernel, with every set of types that a removal calls it with, compiles for a GPU."""

import inspect
import pkgutil
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
import pytest

import cleanplate.kernels
from cleanplate.kernels.kernel import Kernel

from support.shots import Shot, disc, pan

HEADERS = ("complex", "carray", "atomics", "float16")


def all_kernels():
    found = pkgutil.walk_packages(cleanplate.kernels.__path__, "cleanplate.kernels.")
    modules = [import_module(entry.name) for entry in found]
    return {k for m in modules for _, k in inspect.getmembers(m, lambda v: isinstance(v, Kernel))}


def kind(value):
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous
    return np.float32 if isinstance(value, float | np.floating) else np.int32


def test_every_kernel_transpiles_and_nvcc_compiles_it(tmp_path, monkeypatch):
    if not (nvcc := shutil.which("nvcc")):
        pytest.skip("nvcc is not on the PATH")
    cupy = pytest.importorskip("cupy")
    from cleanplate.kernels.targets.cuda import cuda_source

    calls, launch = {}, Kernel.__call__

    def record(kernel, shape, *arguments):
        calls[kernel, len(shape), *map(kind, arguments)] = arguments
        launch(kernel, shape, *arguments)

    monkeypatch.setattr(Kernel, "__call__", record)
    random, frames = np.random.default_rng(0), pan(6, (2.0, 0.0))
    for t, frame in enumerate(frames):
        frame[disc(50 + 7 * t, 70, 16) > 0] *= 3
        frame += 0.004 * random.standard_normal(frame.shape, np.float32)
    frames[3] = cv2.blur(frames[3], (9, 1))
    Shot(tmp_path, frames, disc()).clean()
    assert {kernel for kernel, *_ in calls} == all_kernels()

    include = Path(cupy.__file__).parent / "_core" / "include"
    text = "".join(f"#include <cupy/{name}.cuh>\n" for name in HEADERS)
    for number, (kernel, dimensions, *kinds) in enumerate(calls):
        name, source = cuda_source(kernel, dimensions, kinds)
        text += f"namespace k{number} {{\n{source.replace(name, f'k{number}')}\n}}\n"
    (tmp_path / "kernels.cu").write_text(text)
    options = ["-DCUPY_JIT_MODE", "-DCUPY_JIT_NVCC", f"-I{include}", "--std=c++17", "-w"]
    done = subprocess.run(
        [nvcc, "--cubin", *options, "kernels.cu"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-4000:]
    assert (tmp_path / "kernels.cubin").read_bytes().count(b".text.k") >= len(calls)
