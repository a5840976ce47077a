"""Every kernel, with every set of types that a removal calls it with, compiles for a GPU."""

import inspect
import pkgutil
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import pytest

import cleanplate.kernels
from cleanplate.api.doctor.trial import Trial
from cleanplate.kernels.kernel import Kernel

from support.stand_in import StandIn, kind


def all_kernels():
    found = pkgutil.walk_packages(cleanplate.kernels.__path__, "cleanplate.kernels.")
    modules = [import_module(entry.name) for entry in found]
    return {k for m in modules for _, k in inspect.getmembers(m, lambda v: isinstance(v, Kernel))}


def test_every_kernel_transpiles_and_nvcc_compiles_it(tmp_path, monkeypatch):
    if not (nvcc := shutil.which("nvcc")):
        pytest.skip("nvcc is not on the PATH")
    cupy = pytest.importorskip("cupy")
    from cleanplate.kernels.targets.cuda import HEADERS, OPTIONS, cuda_source

    calls, launch = set(), Kernel.on_cpu

    def record(kernel, shape, *arguments):
        calls.add((kernel, len(shape), *map(kind, arguments)))
        launch(kernel, shape, *arguments)

    monkeypatch.setattr(Kernel, "on_cpu", record)
    StandIn(monkeypatch)
    for device in ("cpu", "cuda"):
        Trial.generate().remove(device=device, threads=1)
    assert {kernel for kernel, *_ in calls} == all_kernels()

    text = HEADERS
    for number, (kernel, dimensions, *kinds) in enumerate(calls):
        name, source = cuda_source(kernel, dimensions, kinds)
        text += f"namespace n{number} {{\n{source.replace(name, f'kernel{number}')}\n}}\n"
    (tmp_path / "kernels.cu").write_text(text)
    include = Path(cupy.__file__).parent / "_core" / "include"
    command = [nvcc, "--cubin", *OPTIONS, "-DCUPY_JIT_NVCC", f"-I{include}", "-w", "kernels.cu"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    assert (tmp_path / "kernels.cubin").read_bytes().count(b".text.kernel") >= len(calls)
