"""The estimation network alone, on motion generated from pictures that it was not trained on.

Usage: python benchmarks/mesh_networks.py FOLDER_OF_STILLS
"""

import sys
from pathlib import Path

import numpy as np
import torch

from cleanplate.engine.inference.runner import run
from cleanplate.kernels.mesh import CELL
from cleanplate.kernels.solver.pyramid import build_pyramid
from cleanplate.networks.movie.warping import dense
from cleanplate.nodes.mesh_flow_estimate import solve_pair
from cleanplate.nodes.trained import trained
from cleanplate.training.footage.holes import Holes
from cleanplate.training.footage.scene import Scene
from cleanplate.training.reading import read_folder

SHAPE = 240, 432
PAIRS = 100

library, errors = read_folder(Path(sys.argv[1]), for_motion=True), []
for number in range(PAIRS):
    rng = np.random.default_rng([1_000_000, number])
    scene, holes = Scene(rng, library, *SHAPE, rigid=True), Holes(rng, *SHAPE)
    frames = [np.stack([scene.render(t).mean(2), ~holes.at(t)], dtype=np.float32) for t in (0, 1)]
    learned = run(trained("mesh", None).estimator, *frames)[:2]
    solved = solve_pair(*(build_pyramid(*frame) for frame in frames), "normal").meshes[1]
    flows = [dense(torch.from_numpy(mesh)[None], CELL)[0].numpy() for mesh in (learned, solved)]
    truth, visible = scene.motion(0, 1).transpose(2, 0, 1), frames[0][1] > 0
    misses = [flow[:, : SHAPE[0], : SHAPE[1]] - truth for flow in flows] + [truth]
    errors.append([np.hypot(*miss)[visible].mean() for miss in misses])

print("| estimate | mean end-point error | median over the pairs |\n| --- | --- | --- |")
for name, each in zip(("network", "solver", "no motion"), np.transpose(errors), strict=True):
    print(f"| {name} | {each.mean():.2f} px | {np.median(each):.2f} px |")
