"""A generated removal that uses every kernel, and needs no files but its cache."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Unpack

import numpy as np

from cleanplate.api.graph import Graph, Options
from cleanplate.engine.contract.context import Context
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.media.depth import Floats
from cleanplate.engine.values.fill import Fill
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.region import Region
from cleanplate.engine.values.types import FILL, IMAGE, MATTE


@dataclass(frozen=True, eq=False)
class Trial:
    """The mattes cover clean background, so the plates are the truth as well."""

    plates: list[Floats]
    mattes: list[Matte]

    @classmethod
    def generate(cls, width: int = 320, height: int = 180, frames: int = 6, seed: int = 0) -> Trial:
        shots = list(_film(width, height, frames, np.random.default_rng(seed)))
        return cls([plate for plate, _ in shots], [Matte.from_array(matte) for _, matte in shots])

    def graph(self, receive: Callable[[int, Fill], object]) -> Graph:
        """The default removal. Its last nodes are `fill`, `grain` and then `out`."""
        trial = self

        class Shot(Node):
            outputs = {"plate": IMAGE, "matte": MATTE}

            def time_domain(self, inputs: object) -> range:
                return range(len(trial.plates))

            def region_of_definition(self, ctx: Context) -> Region:
                return trial.mattes[0].display_window

            def render(self, ctx: Context) -> Image | Matte:
                if ctx.output == "matte":
                    return trial.mattes[ctx.frame]
                return Image.from_array(trial.plates[ctx.frame])

        class Receive(Node):
            inputs = {"fill": Input(FILL, "The result.")}

            def render(self, ctx: Context) -> None:
                receive(ctx.frame, ctx.fetch("fill"))

        graph = Graph()
        graph.add("shot", Shot)
        inputs = {"source": "shot.plate", "mask": "shot.matte"}
        graph.add("visible", "MeshFlowEstimate", inputs)
        graph.add("motion", "MeshFlowComplete", {**inputs, "flow": "visible"})
        graph.add("fill", "Propagate", {**inputs, "flow": "motion"})
        graph.add("grain", "Regrain", {**inputs, "flow": "motion", "fill": "fill"})
        graph.add("out", Receive, {"fill": "grain"})
        return graph

    def remove(self, **options: Unpack[Options]) -> list[Fill]:
        """With a cold cache."""
        fills: dict[int, Fill] = {}
        with TemporaryDirectory() as options["cache"]:
            self.graph(fills.__setitem__).render(**options)
        return [fills[frame] for frame in sorted(fills)]

    def decibels(self, fills: list[Fill]) -> float:
        """PSNR in the holes, on display values."""
        misses = [
            (np.abs(fill.colour) ** 0.45 - np.abs(fill.plate.linear(fill.region)) ** 0.45)[
                fill.alpha > 0
            ]
            for fill in fills
        ]
        return float(-10 * np.log10(np.square(np.concatenate(misses)).mean()))


def _film(
    width: int, height: int, frames: int, random: np.random.Generator
) -> Iterator[tuple[Floats, Floats]]:
    """A grainy pan with a passer-by and a blurred frame. A hole that drifts hides part for long."""
    import cv2

    scene = np.zeros((height, width * 5 // 4, 3), np.float32)
    for across in (200, 80, 30, 10):
        noise = random.standard_normal((across * height // width + 2, across, 3), np.float32)
        scene += cv2.resize(noise, scene.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    scene[:] = 0.18 * np.exp(0.25 * scene)
    for frame in range(frames):
        shift = width / 10 * (1 + np.sin(frame / 12))
        plate = cv2.warpAffine(scene, np.array([[1, 0, -shift], [0, 1, 0.0]]), (width, height))
        left, size = round(width * (0.4 + 0.35 * np.sin(frame / 12))), height // 4
        plate[height * 5 // 8 :][:size, left : left + size] = 3 * scene[:size, :size]
        if frame % 16 == 3:
            plate = cv2.blur(plate, (width // 40, 1))
        plate = plate + 0.004 * random.standard_normal(plate.shape, np.float32)
        matte = np.zeros((height, width), np.float32)
        centre = round(width * (0.5 + 0.25 * (1 - np.cos(frame / 9)) / 2)), height // 2
        cv2.ellipse(matte, centre, (width // 14, height // 4), 0, 0, 360, (1,), -1)
        yield np.asarray(plate, np.float32), matte
