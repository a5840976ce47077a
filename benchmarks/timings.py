"""Times every node and command on generated shots, beside plain scripts on OpenImageIO and OpenCV.

    python benchmarks/timings.py [--sizes 854x480 ...] [--frames 10] [--only NAME ...] [--once]

Each cell is milliseconds a frame: the command with an empty analysis cache, the same graph from a
running Python program with an empty cache and then with a full one, and the baseline.
"""

import argparse
import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import OpenImageIO as oiio
from removal import make_shot, write

from cleanplate.api import Graph
from cleanplate.engine.schedule.machine import usable_cores
from cleanplate.review.comparison import compare_shots

PROGRAM = Path(sys.executable).with_name("cleanplate")
FIRST = 1001
PLATE, MASK, SMALL = "plate.####.exr", "mask.####.exr", "small.####.exr"
OUT = "--output out/out.####.exr"
REMOVE = f"remove {PLATE} --mask {MASK} {OUT}"


def read(name, frame):
    return oiio.ImageBuf(f"{name}.{frame}.exr").get_pixels(oiio.FLOAT)


def save(frame, pixels):
    write(f"out/baseline.{frame}.exr", pixels, tuple("RGBA"[: np.atleast_3d(pixels).shape[2]]))


def eight_bits(linear):
    return (255 * np.sqrt(linear.clip(0, 1))).astype(np.uint8)


def copy(frame):
    save(frame, read("plate", frame))


def telea(frame):
    plate, hole = read("plate", frame), read("mask", frame)[..., 0] > 0
    filled = cv2.inpaint(eight_bits(plate), hole.view(np.uint8), 3, cv2.INPAINT_TELEA)
    plate[hole] = np.square(filled[hole] / np.float32(255))
    save(frame, plate)


def dis_flow(frame):
    ours, theirs = (eight_bits(read("plate", f)[..., 1]) for f in (frame, max(frame - 1, FIRST)))
    save(frame, cv2.DISOpticalFlow_create().calc(ours, theirs, None))


def lanczos(frame):
    save(
        frame, cv2.resize(read("small", frame), None, fx=4, fy=4, interpolation=cv2.INTER_LANCZOS4)
    )


def psnr(frame):
    cv2.PSNR(read("plate", frame), read("plate", frame))


def graph_file(kind, inputs, /, **parameters):
    """Saves a graph that writes one node's output, and gives the command that runs it."""
    graph = Graph()
    seen = {
        "source": graph.add("source", "Reader", path=Path(PLATE)),
        "mask": graph.add("mask", "Reader", path=Path(MASK)),
    }
    if "flow" in inputs:
        visible = graph.add("visible", "MeshFlowEstimate", seen)
        graph.add("flow", "MeshFlowComplete", {**seen, "flow": visible})
    last = graph.add("last", kind, inputs, **parameters) if kind else "source"
    graph.add("out", "Writer", {"source": last}, path=Path("out/out.####.exr"))
    graph.save(name := f"{kind or 'copy'}.yaml")
    return f"run {name}"


def jobs(width, height):
    """By name: the command, and its baseline."""
    plate, moving = {"source": "source"}, {"source": "source", "flow": "flow"}
    corners = [[width // 4, height // 4], [width // 2, height // 2]]
    track = f"track {PLATE} {OUT} --key {FIRST}="
    return {
        "Reader, Writer": (graph_file(None, {}), copy),
        "Matte": (graph_file("Matte", {"mattes": ["mask"]}, grow=8), copy),
        "Shape": (graph_file("Shape", plate, kind="ellipse", points=corners), copy),
        "MotionVectors": (graph_file("MotionVectors", moving), dis_flow),
        "STMap": (graph_file("STMap", {**moving, "mask": "mask"}), dis_flow),
        "remove": (REMOVE, telea),
        "Patch, Provenance": (f"{REMOVE} --patch out/a.#.exr --provenance out/b.#.exr", telea),
        "Shadow": (f"{REMOVE} --shadows", telea),
        "remove a wire": (f"remove {PLATE} {OUT} --wire-width 2 --wire 0,0,{width},{height}", copy),
        "Polish": (f"{REMOVE} --polish", telea),
        "VRNInpaint": (f"{REMOVE} --method vrn", telea),
        "track points": (f"{track}marker:{width // 2},{height // 2},12", dis_flow),
        "track flow": (f"{track}mask.{FIRST}.exr --method flow", dis_flow),
        "track sam2": (f"{track}mask.{FIRST}.exr", dis_flow),
        "upscale": (f"upscale {SMALL} --scale 4 {OUT}", lanczos),
        "review": (f"review {PLATE} {PLATE} --mask {MASK} --output out/review", copy),
        "compare": (f"compare {PLATE} {PLATE}", psnr),
    }


def seconds(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def command(words, **environment):
    with TemporaryDirectory() as cache:
        settings = {**os.environ, "CLEANPLATE_CACHE": cache, **environment}
        words = [PROGRAM, *shlex.split(words)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        start = time.perf_counter()
        if (done := subprocess.run(words, env=settings, **quiet)).returncode:
            sys.exit(done.stderr)
        return time.perf_counter() - start


def from_python(words):
    """Seconds with an empty cache, and with a full one."""
    if words.startswith("compare"):
        return [seconds(list, compare_shots(Path(PLATE), Path(PLATE))) for _ in range(2)]
    command(f"{words} --save-graph saved.yaml")
    graph = Graph.load("saved.yaml")
    with TemporaryDirectory() as cache:
        graph.render(FIRST, cache=cache, scale=0.25)  # A running program has its libraries loaded.
        return [seconds(graph.render, cache=cache) for _ in range(2)]


def on_every_frame(baseline, frames):
    with ThreadPoolExecutor(usable_cores()) as pool:
        return seconds(list, pool.map(baseline, range(FIRST, FIRST + frames)))


def column(size, frames, only, once):
    width, height = map(int, size.split("x"))
    make_shot(Path(), (height, width), frames, "object")
    Path("out").mkdir(exist_ok=True)
    for frame in range(FIRST, FIRST + frames):
        write(f"small.{frame}.exr", read("plate", frame)[::4, ::4].copy(), tuple("RGB"))
    baselines = {}
    for name, (words, baseline) in jobs(width, height).items():
        if only and name not in only:
            continue
        if baseline not in baselines:
            baselines[baseline] = on_every_frame(baseline, frames)
        times = [command(words), *([] if once else from_python(words)), baselines[baseline]]
        cell = " / ".join(f"{1000 * each / frames:,.0f}" for each in times)
        print(size, name, cell, file=sys.stderr)
        yield f"| {name} | {baseline.__name__} |", cell


def single_commands():
    """Those whose time does not follow a shot's size. `demo` also stands for a first render."""
    Path("stills").mkdir()
    write("stills/a.exr", np.random.default_rng(0).random((512, 512, 3), np.float32), tuple("RGB"))
    yield "`demo`, compiling the kernels", command("demo --output a", NUMBA_CACHE_DIR="kernels")
    yield "`demo`", command("demo --output b", NUMBA_CACHE_DIR="kernels")
    graph = next(Path("b").glob("*.yaml"))
    for words in (
        *("--help", "nodes", "schema", "cache info", "doctor"),
        *(f"validate {graph}", f"graph {graph}", f"farm {graph} --to openjd --output job.yaml"),
        "train upscale4 --data stills --steps 20",
    ):
        yield f"`{words.replace(f' {graph}', '')}`", command(words)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", default=["854x480", "1920x1080", "3840x2160"])
    parser.add_argument("--frames", type=int, default=10)
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME")
    parser.add_argument("--once", action="store_true", help="leave out the times from Python")
    args = parser.parse_args()
    measure = partial(column, frames=args.frames, only=args.only, once=args.once)
    with TemporaryDirectory() as folder, chdir(folder):
        columns = [dict(measure(size)) for size in args.sizes]
        print("| Job | Baseline |", *(f"{size} |" for size in args.sizes))
        print("| --- " * (2 + len(columns)) + "|")
        for row in columns[0]:
            print(row, *(f"{cells[row]} |" for cells in columns))
        for name, taken in () if args.only else single_commands():
            print(f"| {name} | {taken:.1f} s |")


if __name__ == "__main__":
    main()
