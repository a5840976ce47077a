"""What each choice of method adds to a removal: PSNR in the hole, as a mean over shots.

Usage: python benchmarks/ablation.py SHOT...

Each shot is 432x240, for which the mesh sizes are named. It is a folder with truth.####.exr and
matte.####.exr, from frame 1001. Its first 32 frames are used, and every fourth is scored.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from cleanplate.api import IMAGE, MATTE, Graph
from cleanplate.review.metrics import difference

FRAMES = "1001-1032"
SCORED = range(1003, 1033, 4)
NETWORK = {"method": "network"}

CHOICES = {
    "solver, 8 px mesh, 4 references, Propagate": {},
    "with Polish": {"polish": True},
    "estimation by the network": {"estimate": NETWORK},
    "completion by the network, 2 references": {"complete": NETWORK},
    "completion by the network, 0 references": {"complete": NETWORK | {"references": 0}},
    "both by the networks": {"estimate": NETWORK, "complete": NETWORK},
    "0 references": {"complete": {"references": 0}},
    "8 references": {"complete": {"references": 8}},
    "16 px mesh": {"size": 200},
    "32 px mesh": {"size": 100},
    "VRNInpaint": {"inpaint": {}},
    "VRNInpaint without its non-local block": {"inpaint": {"non_local": False}},
}


def score(shot, cache, estimate=None, complete=None, size=480, inpaint=None, polish=False):
    graph = Graph()

    def add(name, kind, inputs, parameters):
        return graph.add(name, kind, inputs, analysis_size=size, **parameters or {})

    plate = {
        "source": graph.add("plate", "Reader", path=shot / "truth.####.exr", frames=FRAMES),
        "mask": graph.add("mask", "Reader", path=shot / "matte.####.exr", frames=FRAMES),
    }
    visible = add("visible", "MeshFlowEstimate", plate, estimate)
    moving = plate | {
        "flow": add("motion", "MeshFlowComplete", plate | {"flow": visible}, complete)
    }
    if inpaint is not None:
        fill = add("fill", "VRNInpaint", moving, inpaint)
    else:
        fill = add("fill", "Propagate", moving, {"candidates": polish})
    if polish:
        fill = graph.add("polish", "Polish", {"fill": fill})
    scores = []
    with graph.open(cache=cache) as session:
        for frame in SCORED:
            result, truth = (session.pull(node, frame, as_type=IMAGE) for node in (fill, "plate"))
            window = truth.display_window
            hole = session.pull("mask", frame, as_type=MATTE).over(window) > 0
            if hole.any():
                scores.append(difference(result.linear(window), truth.linear(window), hole).psnr)
    return np.mean(scores)


with tempfile.TemporaryDirectory() as cache:
    print("| choice | hole PSNR |\n| --- | --- |")
    for name, choice in CHOICES.items():
        mean = np.mean([score(Path(shot), cache, **choice) for shot in sys.argv[1:]])
        print(f"| {name} | {mean:.2f} dB |", flush=True)
