"""Small shots with a known answer, for the nodes that run networks."""

import cv2
import numpy as np

from cleanplate.api import Graph
from cleanplate.networks import catalogue, weights

from support.files import save


def collage(height, width, seed=0):
    """Linear RGB: overlapping discs and bars, which have edges as photographs do."""
    rng = np.random.default_rng(seed)
    picture = np.full((2 * height, 2 * width, 3), 0.2, np.float32)
    for _ in range(height * width // 60):
        here = rng.integers((2 * width, 2 * height))
        colour = (rng.uniform(0.2, 0.8) * rng.uniform(0.8, 1.2, 3)) ** 2
        if rng.random() < 0.5:
            cv2.circle(picture, here, int(rng.integers(4, 28)), colour, -1)
        else:
            cv2.line(
                picture, here, here + rng.integers(-50, 50, 2), colour, int(rng.integers(3, 9))
            )
    return reduced(picture, 2)


def reduced(picture, factor):
    return cv2.resize(picture, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def decibels(result, truth):
    return -10 * np.log10(np.mean(np.square(np.sqrt(np.abs(result)) - np.sqrt(np.abs(truth)))))


def panning_shot(folder, under=50.0, speed=4, frames=9, gain=1.0):
    """Writes plate and mask, with `under` in the hole. Gives the true frames and the hole."""
    folder.mkdir(exist_ok=True)
    world = gain * collage(75, 101 + speed * frames)
    hole = np.zeros((75, 101), np.bool_)
    hole[25:47, 41:58] = True
    truth = [world[:, speed * frame : speed * frame + 101] for frame in range(frames)]
    for frame, picture in enumerate(truth):
        plate = np.where(hole[..., None], np.float32(under), picture)
        save(folder / f"plate.{frame}.exr", plate, "RGB")
    save(folder / "mask.exr", hole.astype(np.float16), "A")
    return truth, hole


def motion_graph(folder, estimate=None, complete=None):
    """The graph as far as the completed motion, and the inputs of a node that fills."""
    graph = Graph()
    inputs = {
        "source": graph.add("plate", "Reader", path=folder / "plate.#.exr"),
        "mask": graph.add("mask", "Reader", path=folder / "mask.exr"),
    }
    visible = graph.add("visible", "MeshFlowEstimate", inputs, **estimate or {})
    motion = graph.add("motion", "MeshFlowComplete", inputs | {"flow": visible}, **complete or {})
    return graph, inputs | {"flow": motion}


def composited(graph, node, frame, **options):
    image = graph.pull(node, frame, **options).composite()
    return image.linear(image.data_window)


def untrained_weights(path, model, preset="compact"):
    path.write_bytes(weights.serialise(catalogue.build(model, preset), model, preset, {}))
    return path
