"""Tracks 40 like markers on a generated, moving 4K plate, through a passing occluder.

python benchmarks/markers.py --frames 48
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from cleanplate.api import Region, track_graph

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.files import save
from support.tracking import marker_shot

RADIUS = 12


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=48)
    parser.add_argument("--speed", type=float, default=30, help="the camera's, in pixels a frame")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        truth = []
        shot = marker_shot(args.frames, (2160, 3840), (5, 8), RADIUS, args.speed)
        for frame, (picture, centres, clear) in enumerate(shot):
            save(f"{folder}/plate.{frame:04}.exr", picture.astype(np.float16))
            truth.append((centres, clear))
        keys = [f"m{n}:0=marker:{at.real},{at.imag},{RADIUS}" for n, at in enumerate(truth[0][0])]
        plate, output = f"{folder}/plate.####.exr", f"{folder}/out.####.exr"
        start = time.perf_counter()
        track_graph(plate, keys, output).render(cache=folder)
        print(f"{1000 * (time.perf_counter() - start) / args.frames:.0f} ms a frame")

        errors, hidden, ghosts = [], 0, 0
        with track_graph(plate, keys, output, separate=True).open(cache=folder) as session:
            for frame, (centres, clear) in enumerate(truth):
                image = session.pull("track.image", frame)
                for number, centre in enumerate(centres):
                    alpha = image.channel(f"matte.m{number}", near := _around(centre))
                    rows, columns = np.indices(alpha.shape) + 0.5
                    places = columns + near.left + 1j * (rows + near.top)
                    if clear[number] < -RADIUS * 1.2:
                        hidden, ghosts = hidden + 1, ghosts + bool(alpha.any())
                    elif clear[number] > 0:
                        found = np.average(places, weights=alpha) if alpha.any() else np.inf
                        errors.append(abs(found - centre))
    wrong = np.array(errors) > RADIUS / 2
    print(f"{wrong.sum()} of {len(errors)} visible markers swapped or lost")
    print(f"error: mean {np.mean(errors):.2f} px, worst {max(errors):.2f} px")
    print(f"{ghosts} of {hidden} hidden markers drawn")


def _around(centre):
    x, y = int(centre.real), int(centre.imag)
    return Region(x, y, x + 1, y + 1).grown(4 * RADIUS)


if __name__ == "__main__":
    main()
