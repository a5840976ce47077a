"""VRNUpscale on grainy HDR footage made from a picture of at least 1920x1080, and its speed.

Usage: python benchmarks/upscale.py PICTURE
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import OpenImageIO as oiio

from cleanplate.api import Graph
from cleanplate.review.metrics import difference

FRAMES = 6
TIMED_FRAMES = 12
GRAIN = 0.012


def read(path):
    graph = Graph()
    image = graph.pull(graph.add("picture", "Reader", path=path))
    return image.linear(image.data_window)


def write(path, pixels, depth="float"):
    oiio.ImageBuf(np.ascontiguousarray(pixels)).write(str(path), depth)
    return path


def halved(picture):
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def shown(linear):
    return np.sign(linear) * np.sqrt(np.abs(linear))


def hdr_scene(picture):
    """Whites are raised by three stops, and lamps of up to 400 are added."""
    scene, lamps = picture * (1 + 7 * picture**8), np.zeros(picture.shape[:2], np.float32)
    rng = np.random.default_rng(0)
    for _ in range(30):
        centre = rng.integers(picture.shape[1::-1])
        cv2.circle(lamps, centre, int(rng.integers(1, 12)), rng.uniform(10, 400), -1)
    return scene + cv2.GaussianBlur(lamps, (3, 3), 0.6)[..., None]


def grainy(linear, seed):
    noise = np.random.default_rng(seed).standard_normal(linear.shape, np.float32)
    noise = cv2.GaussianBlur(noise, (0, 0), 0.6)
    values = shown(linear) + noise * (GRAIN / noise.std())
    return values * np.abs(values)


def quality(picture, folder):
    def network(small):
        graph = Graph()
        source = graph.add("small", "Reader", path=write(folder / "small.exr", small))
        image = graph.pull(graph.add("large", "VRNUpscale", {"source": source}, scale=2))
        return image.linear(image.data_window)

    def lanczos(small):
        return cv2.resize(small, None, fx=2, fy=2, interpolation=cv2.INTER_LANCZOS4)

    def lanczos_on_a_curve(small):
        values = lanczos(shown(small))
        return values * np.abs(values)

    scene = hdr_scene(picture[270:810, 480:1446])
    clean = [scene[:, frame : frame + 960] for frame in range(FRAMES)]
    truths = [grainy(frame, seed) for seed, frame in enumerate(clean)]
    lamps = (clean[0].max(axis=2) > 9).astype(np.uint8)
    near, far = (cv2.dilate(lamps, np.ones((n, n), np.uint8)) > 0 for n in (13, 25))
    print(
        "| method | PSNR | grain kept | flicker | darkest ring |\n| --- | --- | --- | --- | --- |"
    )
    for method in (network, lanczos, lanczos_on_a_curve):
        results = [method(halved(truth)) for truth in truths]
        everywhere = np.ones(lamps.shape, np.bool_)
        pairs = [(a.clip(0, 1), b.clip(0, 1)) for a, b in zip(results, truths, strict=True)]
        psnr = np.mean([difference(a, b, everywhere).psnr for a, b in pairs])
        added = halved(shown(results[0]) - shown(method(halved(clean[0]))))
        source = shown(halved(truths[0])) - shown(halved(clean[0]))
        kept = added[~far[::2, ::2]].std() / source[~far[::2, ::2]].std()
        errors = [cv2.GaussianBlur(shown(a) - shown(b), (0, 0), 4) for a, b in pairs]
        flicker = 255 * np.abs(np.diff(errors, axis=0)).mean()
        floor = cv2.erode(shown(truths[0]), np.ones((7, 7), np.uint8))
        ring = 255 * max((floor - shown(results[0]))[near].max(), 0)
        name = method.__name__.replace("_", " ")
        print(f"| {name} | {psnr:.2f} dB | {kept:.2f} | {flicker:.3f} | {ring:.1f} |")


def speed(picture, folder):
    for frame in range(TIMED_FRAMES):
        write(folder / f"plate.{frame}.exr", grainy(halved(picture[:1080, :1920]), frame), "half")
    command = [Path(sys.executable).with_name("cleanplate"), "upscale", folder / "plate.#.exr"]
    start = time.perf_counter()
    subprocess.run([*command, "--scale", "4", "--output", folder / "out.#.exr"], check=True)
    seconds = (time.perf_counter() - start) / TIMED_FRAMES
    memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"960x540 to 3840x2160: {seconds:.2f} s a frame, {memory:.0f} MB\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for measure in (speed, quality):
            measure(read(Path(sys.argv[1])), Path(scratch))
