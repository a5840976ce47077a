"""The graph that a node is tested in: a small generated shot, and whatever else it takes."""

from collections.abc import Mapping

import numpy as np

from cleanplate.engine.contract.node import Node
from cleanplate.engine.errors import GraphError
from cleanplate.engine.graph.array_source import ArraySource
from cleanplate.engine.graph.declaration import GraphDeclaration, NodeDeclaration
from cleanplate.kernels.kernel import Floats
from cleanplate.plugins.discovery import node_types

SUBJECT = "subject"

_FRAMES = range(1001, 1007)
_HEIGHT, _WIDTH = 64, 96
_MAKERS = {"mesh flow": "MeshFlowEstimate", "fill": "Propagate"}


def bench_graph(node: Node, inputs: Mapping[str, Node]) -> GraphDeclaration:
    graph = GraphDeclaration()
    shots = {"image": _plate(), "matte": _matte()}

    def add(name: str, node: Node, given: Mapping[str, Node]) -> str:
        declared = NodeDeclaration.of(node)
        for port, feed in given.items():
            declared.inputs[port] = add(f"{name} {port}", feed, {})
        for port, wanted in node.inputs.items():
            if port not in given and not wanted.optional:
                declared.inputs[port] = source_of(wanted.type.takes[0], port)
        graph.nodes[name] = declared
        return name

    def source_of(kind: str, port: str) -> str:
        if kind in shots:
            return add(kind, ArraySource(pictures=shots[kind], first=_FRAMES.start), {})
        if kind in _MAKERS:
            return add(kind, node_types().find(_MAKERS[kind])(), {})
        raise GraphError(f"input '{port}' takes {kind}; name a node that gives it in `inputs`")

    add(SUBJECT, node, inputs)
    return graph


def _plate() -> tuple[Floats, ...]:
    """A grainy pan over waves of many sizes."""
    random = np.random.default_rng(0)
    y, x = np.indices((_HEIGHT, _WIDTH + 2 * len(_FRAMES)))[..., None]
    waves = random.normal(0, 0.3, (24, 2))
    scene = sum(np.sin(a * x + b * y + random.uniform(0, 1.5, 3)) for a, b in waves)
    views = [np.asarray(scene)[:, 2 * t : 2 * t + _WIDTH] for t in range(len(_FRAMES))]
    grainy = (0.18 * np.exp(0.2 * view + random.normal(0, 0.01, view.shape)) for view in views)
    return tuple(view.astype(np.float32) for view in grainy)


def _matte() -> tuple[Floats, ...]:
    y, x = np.indices((_HEIGHT, _WIDTH))
    distances = (np.hypot(x - 36 - 4 * t, y - 32) for t in range(len(_FRAMES)))
    return tuple(np.clip(9 - distance, 0, 1).astype(np.float32) for distance in distances)
