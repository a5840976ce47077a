"""Examples of a node's real mistakes: it is run on footage whose holes hide a known answer."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import OpenImageIO as oiio

from cleanplate.api import CleanplateError, Graph, atomic_path
from cleanplate.kernels import curve
from cleanplate.training.footage.holes import Echoes, Holes
from cleanplate.training.footage.source import Excerpt, footage
from cleanplate.training.library import Half, Library, narrowed

SHAPE = 240, 432
FRAMES = 24
LEAST_PIXELS = 30

Inputs = dict[str, str]
Builder = Callable[[Graph, Inputs], str]
"""Adds nodes after the plate and mask, and names the one that has a `lesson` output."""


class Rehearsals:
    """Each is made when first asked for, and then kept in `folder`.

    It gives a lesson on `every` so many of its frames.
    """

    def __init__(
        self, library: Library, build: Builder, folder: Path, seed: int, every: int
    ) -> None:
        self.library, self.build, self.folder, self.seed = library, build, folder, seed
        self.every = every

    def lesson(self, rng: np.random.Generator, shots: range) -> Half:
        """(planes, height, width): what the network is given, and then four planes of truth."""
        for _ in range(20):
            number = shots[rng.integers(len(shots))]
            if files := sorted(self.rehearsed(number).glob("*.npy")):
                lesson: Half = np.load(files[rng.integers(len(files))])
                return lesson
        raise CleanplateError("too little of the footage is visible to learn from")

    def rehearsed(self, number: int) -> Path:
        kept = self.folder / f"{number:05d}"
        if not (kept / "done").exists():
            with TemporaryDirectory(prefix="cleanplate-") as scratch:
                for frame, lesson in self._rehearse(number, Path(scratch)):
                    with atomic_path(kept / f"{frame}.npy") as path, path.open("wb") as file:
                        np.save(file, lesson)
            kept.mkdir(parents=True, exist_ok=True)
            (kept / "done").touch()
        return kept

    def _rehearse(self, number: int, scratch: Path) -> Iterator[tuple[int, Half]]:
        rng = np.random.default_rng([self.seed, number])
        source = footage(rng, self.library, *SHAPE)
        holes: Holes | Echoes = Holes(rng, *source.shape)
        stride, frames = int(rng.choice([1, 1, 2])), FRAMES
        echoes = Echoes(rng, source) if isinstance(source, Excerpt) else None
        if echoes and echoes.at(0).sum() >= LEAST_PIXELS:
            # As near to the real job as can be, whose far frames show what the near ones hide.
            holes, stride, frames = echoes, 1, 2 * FRAMES
        for frame in range(frames):
            time = stride * (frame - frames // 2)
            linear = curve.decode(source.render(time), curve.MID_GREY)
            picture = oiio.ImageBuf(np.ascontiguousarray(linear))
            picture.specmod().attribute("compression", "none")
            hole = 255 * holes.at(time).astype(np.uint8)
            if not (
                picture.write(str(scratch / f"plate.{frame}.exr"))
                and cv2.imwrite(str(scratch / f"mask.{frame}.png"), hole)
            ):
                raise CleanplateError(f"cannot write an example in {scratch}")
        graph = Graph()
        inputs = {
            "source": graph.add(
                "plate",
                "Reader",
                path=scratch / "plate.#.exr",
                colour_space="Linear Rec.709 (sRGB)",
            ),
            "mask": graph.add("mask", "Reader", path=scratch / "mask.#.png"),
        }
        node = self.build(graph, inputs)
        with graph.open(cache=scratch / "cache", threads=1, device="cpu") as session:
            for frame in range(number % 2, frames, self.every):
                lesson = session.pull(f"{node}.lesson", frame)
                if lesson and lesson.truth[3].sum() >= LEAST_PIXELS:
                    given = lesson.given.reshape(-1, *lesson.truth.shape[1:])
                    yield frame, narrowed(np.concatenate([given, lesson.truth]))


def with_motion(graph: Graph, inputs: Inputs, quality: str) -> Inputs:
    visible = graph.add("visible", "MeshFlowEstimate", inputs, quality=quality, cuts=[])
    return inputs | {"flow": graph.add("motion", "MeshFlowComplete", inputs | {"flow": visible})}
