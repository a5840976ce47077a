"""Time and peak memory of a removal on a generated, grainy shot, through the command or the API.

python benchmarks/removal.py --size 3840x2160 --frames 24 --hole markers
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import OpenImageIO as oiio

API = "import sys; from cleanplate.api import remove_graph; remove_graph(*sys.argv[1:]).render()"


def write(path, pixels, names):
    spec = oiio.ImageSpec(pixels.shape[1], pixels.shape[0], len(names), "half")
    spec.channelnames = names
    file = oiio.ImageOutput.create(str(path))
    assert file.open(str(path), spec) and file.write_image(np.atleast_3d(pixels)) and file.close()


def draw_hole(kind, shape, frame, shift):
    height, width = shape
    matte = np.zeros(shape, np.uint8)
    if kind == "object":
        centre = round(width * (0.5 + 0.25 * np.sin(frame / 9))), height // 2
        cv2.ellipse(matte, centre, (width // 14, height // 4), 0, 0, 360, 1, -1)
    elif kind == "wire":
        cv2.line(matte, (0, height // 8), (width, height * 7 // 8), 1, 2)
    else:
        for x, y in np.random.default_rng(1).uniform(0.15, 0.85, (40, 2)) * (width, height):
            cv2.circle(matte, (round(x - shift), round(y)), width // 300, 1, -1)
    return matte.astype(np.float32)


def make_shot(folder, shape, frames, hole):
    random, (height, width) = np.random.default_rng(0), shape
    scene = np.zeros((height, width * 5 // 4, 3), np.float32)
    for size in (3, 9, 27, 81):
        noise = random.standard_normal((height // size, width // size, 3), np.float32)
        scene += cv2.resize(noise, scene.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    scene = 0.18 * np.exp(0.25 * scene)
    for frame in range(frames):
        shift = width / 16 * (1 - np.cos(frame / 20))
        plate = cv2.warpAffine(scene, np.array([[1, 0, -shift], [0, 1, 0.0]]), (width, height))
        plate += 0.003 * random.standard_normal(plate.shape, np.float32)
        write(folder / f"plate.{1001 + frame}.exr", plate, ("R", "G", "B"))
        write(folder / f"mask.{1001 + frame}.exr", draw_hole(hole, shape, frame, shift), ("A",))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--frames", type=int, default=48)
    parser.add_argument("--hole", choices=("object", "wire", "markers"), default="object")
    parser.add_argument("--api", action="store_true", help="time the Python API")
    parser.add_argument("--make", type=Path, help="only write the shot, to this folder")
    args, more = parser.parse_known_args()
    if args.make:
        shape = tuple(map(int, args.size.split("x")))[::-1]
        make_shot(args.make, shape, args.frames, args.hole)
        return
    with tempfile.TemporaryDirectory() as folder:
        # In a process of its own, since a child starts with its parent's peak memory.
        subprocess.run([sys.executable, *sys.argv, "--make", folder], check=True)
        plate, mask, out = (f"{folder}/{name}.####.exr" for name in ("plate", "mask", "out"))
        program = Path(sys.executable).with_name("cleanplate")
        command = [program, "remove", plate, "--mask", mask, "--output", out, *more]
        start = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, "-c", API, plate, mask, out] if args.api else command,
            env={**os.environ, "CLEANPLATE_CACHE": f"{folder}/cache"},
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    each, peak = 1000 * seconds / args.frames, usage.ru_maxrss >> 10
    print(f"{seconds:.1f} s, {each:.0f} ms a frame, {peak} MB")
    sys.exit(status != 0)


if __name__ == "__main__":
    main()
