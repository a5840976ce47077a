"""Removes a logo from a long, small movie with cuts, a variable frame rate and sound.

Checks that frames, times and sound come out the same, and prints time and peak memory.

python benchmarks/movies.py --minutes 10
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.movies import as_codes, digests_of, frames_of, samples_of, save_movie, timing_of
from support.shots import texture, view

CLOCK, SIZE = 600, (48, 64)
LOGO = np.s_[8:16, 40:56]


def has_logo(index):
    """There is a cut every 100 frames, and the logo is on every tenth shot."""
    return index // 100 % 10 == 1


def mattes(count):
    for index in range(count):
        matte = np.zeros((*SIZE, 3), np.uint8)
        matte[LOGO] = 255 * has_logo(index)
        yield matte


def frames(count):
    scenes = [texture(seed) for seed in range(3)]
    for index in range(count):
        shot, step = divmod(index, 100)
        frame = as_codes(view(scenes[shot % 3], 2.3 * step, 7 * shot % 200, SIZE))
        if has_logo(index):
            frame[LOGO] = 240, 20, 200
        yield frame


def check_pixels(plate, output):
    pairs = zip(frames_of(plate), frames_of(output), strict=True)
    for index, (before, after) in enumerate(pairs):
        for old, new, step in zip(samples_of(before), samples_of(after), (1, 2, 2), strict=True):
            differs = old != new
            hole = differs[8 // step : 16 // step, 40 // step : 56 // step]
            assert differs.sum() == hole.sum() and hole.any() == has_logo(index), index


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    arguments, more = parser.parse_known_args()
    end = round(60 * arguments.minutes * CLOCK)
    starts = np.cumsum([0, *np.random.default_rng(0).choice([20, 20, 25, 35], end // 20)])
    edges = [*starts[starts < end].tolist(), end]
    with tempfile.TemporaryDirectory() as name:
        plate, mask, output = (Path(name, f"{stem}.mp4") for stem in ("plate", "mask", "clean"))
        save_movie(plate, frames(len(edges) - 1), edges, clock=CLOCK, sounds=["aac"])
        save_movie(mask, mattes(len(edges) - 1), edges, clock=CLOCK, options={"qp": "0"})
        command = [sys.executable, "-c", "from cleanplate.cli.main import main; main()", "remove"]
        command += [plate, "--mask", mask, "--output", output, "--cache", name]
        started = time.perf_counter()
        process = subprocess.Popen([*command, "--movie-quality", "lossless", *more])
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        assert not status
        assert timing_of(output) == timing_of(plate)
        assert digests_of(output)[0] == digests_of(plate)[0]
        check_pixels(plate, output)
    print(
        f"{len(edges) - 1} frames: the same times, sound and pixels outside the logo; "
        f"{seconds:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU, "
        f"{usage.ru_maxrss / 1024:.0f} MB at most"
    )


if __name__ == "__main__":
    main()
