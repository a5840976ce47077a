"""A node with an analysis pass. Run it as: python deflicker.py plate.####.exr steady.####.exr"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import Field

from cleanplate.api import Graph
from cleanplate.plugins.kit import IMAGE, Input, Node, PerFrame, record_serialiser


@dataclass(frozen=True)
class Brightness:
    median: float


class MeasureBrightness(PerFrame):
    serialiser = record_serialiser(Brightness)

    def frames_needed(self, ctx):
        return {"source": [ctx.frame]}

    def compute(self, ctx):
        image = ctx.fetch("source")
        return Brightness(max(float(np.nanmedian(image.linear(image.data_window))), 1e-6))


class Deflicker(Node):
    """Gives each frame the average brightness of those around it."""

    inputs = {"source": Input(IMAGE, "The shot.")}
    outputs = {"image": IMAGE}

    reach: int = Field(4, ge=0)
    """How many frames on each side to average."""

    def passes(self):
        return {"brightness": MeasureBrightness()}

    def frames_needed(self, ctx):
        return {"source": [ctx.frame], "brightness": self._window(ctx)}

    def render(self, ctx):
        around = [ctx.fetch("brightness", f).median for f in self._window(ctx) if f in ctx.shot]
        gain = sum(around) / len(around) / ctx.fetch("brightness").median
        image, region = ctx.fetch("source"), ctx.region
        return image.patched(region, np.ones(region.shape, np.float32), image.linear(region) * gain)

    def _window(self, ctx):
        return range(ctx.frame - self.reach, ctx.frame + self.reach + 1)


if __name__ == "__main__":
    plate, output = map(Path, sys.argv[1:])
    graph = Graph()
    graph.add("plate", "Reader", path=plate)
    graph.add("steady", Deflicker, {"source": "plate"})
    graph.add("out", "Writer", {"source": "steady"}, path=output)
    graph.render()
