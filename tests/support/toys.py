"""Small nodes on plain numbers, for testing the host. `CALLS` records what they compute."""

from contextlib import contextmanager
from pathlib import Path

import numpy as np

from cleanplate.api import Graph, atomic_path
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.passes import PerFrame, Reduction, Scan
from cleanplate.engine.contract.ports import Input, PortType
from cleanplate.engine.contract.serialiser import Serialiser

CALLS = []

NUMBER = PortType("number")
TEXT = PortType("text", accepts={"number": lambda n: CALLS.append(("convert", n)) or f"{n:g}"})
AS_FLOAT32 = Serialiser(1, lambda n: {"n": np.asarray(n, np.float32)}, lambda a: a["n"].item())


def calls(kind):
    return sorted(frame for name, frame in CALLS if name == kind)


class Count(Node):
    """The frame number, times a gain."""

    outputs = {"number": NUMBER}
    first: int = 1
    last: int = 10
    gain: float = 1.0

    def time_domain(self, inputs):
        return range(self.first, self.last + 1)

    def render(self, ctx):
        CALLS.append(("count", ctx.frame))
        return ctx.frame * self.gain


class Load(Node):
    """A still: the number in a file."""

    outputs = {"number": NUMBER}
    path: Path

    def files_read(self, frame):
        return [self.path]

    def render(self, ctx):
        CALLS.append(("load", ctx.frame))
        return float(self.path.read_text())


class Save(Node):
    inputs = {"source": Input(TEXT, "What to save.")}
    path: Path

    def files_written(self, frame):
        return [self.path.with_name(self.path.name.replace("#", str(frame)))]

    def render(self, ctx):
        self.files_written(ctx.frame)[0].write_text(ctx.fetch("source"))


class Reel(Node):
    """Saves all frames in one file, a line each."""

    inputs = {"source": Input(TEXT, "What to save.")}
    path: Path

    def files_written(self, frame):
        return [self.path]

    def writes_in_order(self):
        return True

    @contextmanager
    def open_in_order(self, frames):
        with atomic_path(self.path) as partial, partial.open("w") as file:
            yield lambda text: CALLS.append(("append", float(text))) or print(text, file=file)

    def render(self, ctx):
        return ctx.fetch("source")


class Filter(Node):
    inputs = {"source": Input(NUMBER, "A number.")}
    outputs = {"number": NUMBER}

    def render(self, ctx):
        return ctx.fetch("source")


class Add(Node):
    inputs = {"terms": Input(NUMBER, "Numbers.", repeated=True)}
    outputs = {"number": NUMBER}
    offset: float = 0.0

    def render(self, ctx):
        terms = (ctx.fetch("terms", index=i) for i in range(ctx.connections("terms")))
        return sum(terms) + self.offset


class Square(PerFrame):
    serialiser = AS_FLOAT32

    def frames_needed(self, ctx):
        return {"source": [ctx.frame]}

    def compute(self, ctx):
        CALLS.append(("square", ctx.frame))
        return ctx.fetch("source") ** 2


class RunningSum(Scan):
    serialiser = AS_FLOAT32
    stride: int = 1

    def order(self, shot):
        return shot[:: self.stride]

    def frames_needed(self, ctx):
        return {"square": [ctx.frame]}

    def compute(self, ctx, previous):
        CALLS.append(("running", ctx.frame))
        return (previous or 0) + ctx.fetch("square")


class Total(Reduction):
    serialiser = AS_FLOAT32

    def frames_needed(self, ctx):
        return {"square": ctx.shot}

    def compute(self, ctx):
        CALLS.append(("total", ctx.frame))
        return sum(ctx.fetch("square", frame) for frame in ctx.shot)


class Analyse(Filter):
    """Gives the result of one of its passes."""

    show: str = "square"
    stride: int = 1

    def passes(self):
        return {"square": Square(), "running": RunningSum(stride=self.stride), "total": Total()}

    def frames_needed(self, ctx):
        return {self.show: [ctx.frame]}

    def render(self, ctx):
        return ctx.fetch(self.show)


def chain(*nodes):
    """A graph of nodes named n0, n1..., each feeding the next. The last is named `end`."""
    graph, last = Graph(), None
    for index, node in enumerate(nodes):
        name = "end" if index == len(nodes) - 1 else f"n{index}"
        last = graph.add(name, node, {next(iter(node.inputs)): last} if last else {})
    return graph
