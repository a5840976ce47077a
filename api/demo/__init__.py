"""The demo: makes a shot, cleans it and compares the two."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from cleanplate.api.demo.shot import FRAMES, DemoShot
from cleanplate.api.graph import Graph
from cleanplate.api.remove import remove_graph
from cleanplate.engine.contract.context import Context
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.schedule.settings import Progress
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.types import IMAGE

SHOWN = FRAMES[len(FRAMES) // 2]
GUTTER = 8


class BeforeAndAfter(Node):
    """One frame of two shots, side by side."""

    inputs = {"shots": Input(IMAGE, "Shots of one size.", repeated=True)}
    outputs = {"image": IMAGE}

    def time_domain(self, inputs: object) -> range:
        return range(SHOWN, SHOWN + 1)

    def render(self, ctx: Context) -> Image:
        shots = (ctx.fetch("shots", index=index) for index in (0, 1))
        before, after = (shot.linear(shot.display_window) for shot in shots)
        return Image.from_array(np.hstack([before, np.ones_like(before[:, :GUTTER]), after]))


def run_demo(folder: Path | str, progress: Callable[[Progress], None] | None = None) -> Path:
    """Writes a plate, its matte, a graph and its result to `folder`, and returns the picture."""
    folder = Path(folder)
    plate, roto, clean = (
        folder / name / f"demo_{name}.####.exr" for name in ("plate", "roto", "clean")
    )
    picture = folder / "demo_before_after.png"

    making = Graph()
    making.add("shot", DemoShot)
    making.add("demo plate", "Writer", {"source": "shot.plate"}, path=plate, depth="half")
    making.add("demo roto", "Writer", {"source": "shot.roto"}, path=roto, depth="half")
    making.render(progress=progress)

    removal = remove_graph(plate, roto, clean)
    removal.save(folder / "demo_remove.yaml")
    removal.render(progress=progress)

    comparing = Graph()
    shots = [comparing.add(path.parent.name, "Reader", path=path) for path in (plate, clean)]
    comparing.add("both", BeforeAndAfter, {"shots": shots})
    comparing.add("picture", "Writer", {"source": "both"}, path=picture, depth="uint8")
    comparing.render(progress=progress)
    return picture
