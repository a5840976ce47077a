"""Runs the GPU's tests and benchmarks, and writes their table.

    python benchmarks/gpu.py [gpu.md]

It needs no OpenImageIO, network or footage: its shots are generated.
"""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cupy
import numpy as np
import torch
from torch.nn import functional

from cleanplate.api import declared_models
from cleanplate.api.doctor.gpu import run_on
from cleanplate.api.doctor.trial import Trial
from cleanplate.engine.devices.choice import choose
from cleanplate.engine.schedule.machine import usable_cores
from cleanplate.engine.schedule.settings import Settings
from cleanplate.kernels.arrays import download, upload, zeros
from cleanplate.kernels.cubic import add_warped
from cleanplate.kernels.mesh import CELL, mesh_shape
from cleanplate.kernels.proxy import pack

HEIGHT, WIDTH, FACTOR = 1080, 1920, 4
FRAMES = 96


def milliseconds(work, calls=50):
    """By the wall clock, so that the cost of launching counts. The median of five rounds."""
    rounds = []
    for _ in range(6):
        cupy.cuda.Device().synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        cupy.cuda.Device().synchronize()
        rounds.append(1000 * (time.perf_counter() - start) / calls)
    return float(np.median(rounds[1:]))


def warp():
    random, proxy = np.random.default_rng(0), (HEIGHT // FACTOR, WIDTH // FACTOR)
    pixels = Trial.generate(WIDTH, HEIGHT, 1).plates[0]
    mesh = random.normal(1.5, 0.3, (2, *mesh_shape(proxy))).astype(np.float32)
    ones = np.ones(proxy, np.float32)
    lit = np.concatenate([mesh, np.ones((3, *mesh.shape[1:]), np.float32)])
    source, *given = map(upload, (pixels, lit, ones, pack(np.stack([ones] * 3), ones, ones > 0)))
    sums = zeros((HEIGHT, WIDTH, 4), source)

    def ours():
        add_warped(sums, (0, 0), np.s_[0:HEIGHT, 0:WIDTH], source, (0, 0), *given, FACTOR)

    planes = torch.from_numpy(pixels).cuda().permute(2, 0, 1)[None].contiguous()
    scaled = torch.from_numpy(mesh * 2 * FACTOR / np.float32([[[WIDTH]], [[HEIGHT]]])).cuda()[None]
    still = functional.affine_grid(torch.eye(2, 3).cuda()[None], planes.shape, align_corners=False)
    cell = CELL * FACTOR

    def theirs():
        dense = functional.interpolate(scaled, scale_factor=cell, mode="bilinear")
        moves = dense[..., cell // 2 :, cell // 2 :][..., :HEIGHT, :WIDTH].permute(0, 2, 3, 1)
        return functional.grid_sample(planes, still + moves, "bicubic", align_corners=False)

    ours()
    apart = download(sums)[..., :3] - theirs()[0].permute(1, 2, 0).cpu().numpy()
    assert np.abs(apart[20:-20, 20:-20]).mean() < 1e-3
    return [
        ("1080p mesh warp", f"{milliseconds(ours):.3f} ms"),
        ("`grid_sample`, bicubic, with its dense grid", f"{milliseconds(theirs):.3f} ms"),
    ]


def removal(trial, **options):
    """Frames a second, from arrays to fills, with a cold analysis cache."""
    graph = trial.graph(lambda frame, fill: None)
    with TemporaryDirectory() as cache:
        start = time.perf_counter()
        graph.render(cache=cache, **options)
        return len(trial.plates) / (time.perf_counter() - start)


def removals():
    trial, short = Trial.generate(WIDTH, HEIGHT, FRAMES), Trial.generate(WIDTH, HEIGHT, 12, seed=1)
    for device, name in (("cuda", "GPU"), ("cpu", f"CPU, {usable_cores()} cores")):
        yield f"Hole PSNR, {name}", f"{short.decibels(short.remove(device=device)):.3f} dB"
        yield f"1080p removal, {name}", f"{removal(trial, device=device):.1f} frames a second"


def models():
    rows = []
    for name, model in declared_models().items():
        height, width = (35, 61) if name == "mesh.completer" else (540, 960)
        inputs = [upload(planes) for planes in model.example(height, width)]
        each = milliseconds(partial(model.run, *inputs), 5)
        rows.append((f"`{name}`, {width}x{height}", f"{each:.1f} ms"))
    return rows


def main():
    device, _ = choose(Settings(device="cuda"))
    root = Path(__file__).parents[1] / "tests"
    tests = root / "gpu", root / "engine" / "test_models_on_a_gpu.py"
    command = [sys.executable, "-m", "pytest", "-q", "-k", "not stand-in", *tests]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    print(done.stdout)
    rows = [("Tests", done.stdout.splitlines()[-1])]
    rows += run_on(Settings(device="cuda"), warp)
    rows += removals()
    rows += run_on(Settings(device="cuda"), models)
    lines = [f"| {device.kind} | |", "| --- | --- |", *(f"| {a} | {b} |" for a, b in rows)]
    print(table := "\n".join(lines))
    Path(sys.argv[1] if sys.argv[1:] else "gpu.md").write_text(table + "\n")
    sys.exit(done.returncode)


if __name__ == "__main__":
    main()
