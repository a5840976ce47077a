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


def frames(count):
    """A cut every 100 frames."""
    scenes = [texture(seed) for seed in range(3)]
    for index in range(count):
        shot, step = divmod(index, 100)
        frame = as_codes(view(scenes[shot % 3], 2.3 * step, 7 * shot % 200, SIZE))
        frame[LOGO] = 240, 20, 200
        yield frame


def same_outside_the_logo(plate, output):
    changed = 0
    for before, after in zip(frames_of(plate), frames_of(output), strict=True):
        for old, new, step in zip(samples_of(before), samples_of(after), (1, 2, 2), strict=True):
            differs = old != new
            hole = differs[8 // step : 16 // step, 40 // step : 56 // step]
            if differs.sum() != hole.sum():
                return False
            changed += step == 1 and hole.any()
    return changed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    arguments, more = parser.parse_known_args()
    end = round(60 * arguments.minutes * CLOCK)
    starts = np.cumsum([0, *np.random.default_rng(0).choice([20, 20, 25, 35], end // 20)])
    edges = [*starts[starts < end].tolist(), end]
    with tempfile.TemporaryDirectory() as name:
        plate, output = Path(name, "plate.mp4"), Path(name, "clean.mp4")
        save_movie(plate, frames(len(edges) - 1), edges, clock=CLOCK, sounds=["aac"])
        command = [sys.executable, "-c", "from cleanplate.cli.main import main; main()", "remove"]
        command += [plate, "--box", "40,8,56,16", "--output", output, "--cache", name]
        started = time.perf_counter()
        process = subprocess.Popen([*command, "--movie-quality", "lossless", *more])
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        assert not status
        assert timing_of(output) == timing_of(plate)
        assert digests_of(output)[0] == digests_of(plate)[0]
        assert same_outside_the_logo(plate, output) == len(edges) - 1
    print(
        f"{len(edges) - 1} frames: the same times, sound and pixels outside the logo; "
        f"{seconds:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU, "
        f"{usage.ru_maxrss / 1024:.0f} MB at most"
    )


if __name__ == "__main__":
    main()
