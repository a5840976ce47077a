"""What the host itself costs: start-up, a cached fetch, and planning against the shot's length."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cleanplate.api import Graph
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.passes import PerFrame
from cleanplate.engine.contract.ports import Input, PortType

NUMBER = PortType("number")
FETCHES = 200_000


class Count(Node):
    outputs = {"number": NUMBER}
    length: int

    def time_domain(self, inputs):
        return range(1001, 1001 + self.length)

    def render(self, ctx):
        return ctx.frame


class Copy(PerFrame):
    def frames_needed(self, ctx):
        return {"source": [ctx.frame]}

    def compute(self, ctx):
        return ctx.fetch("source")


class WholeShot(Node):
    """Needs every frame of an input and of a pass, on every frame."""

    inputs = {"source": Input(NUMBER, "A number.")}
    outputs = {"number": NUMBER}
    timed: str = ""

    def passes(self):
        return {"copy": Copy()}

    def frames_needed(self, ctx):
        return {"source": ctx.shot, "copy": ctx.shot}

    def render(self, ctx):
        if not self.timed:
            return ctx.fetch("copy")
        start = time.perf_counter()
        for _ in range(FETCHES):
            ctx.fetch(self.timed, 1001)
        return (time.perf_counter() - start) / FETCHES


class Discard(Node):
    inputs = {"source": Input(NUMBER, "A number.")}

    def render(self, ctx):
        ctx.fetch("source")


def graph_of(length, timed=""):
    graph = Graph()
    graph.add("count", Count, length=length)
    graph.add("whole", WholeShot, {"source": "count"}, timed=timed)
    graph.add("out", Discard, {"source": "whole"})
    return graph


def best_seconds(action, *arguments, **options):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        action(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times)


def main():
    program = Path(sys.executable).with_name("cleanplate")
    for word in ("--help", "nodes"):
        seconds = best_seconds(subprocess.run, [program, word], check=True, capture_output=True)
        print(f"cleanplate {word}: {seconds:.2f} s")
    with tempfile.TemporaryDirectory() as cache:
        for name in ("source", "copy"):
            seconds = min(graph_of(10, name).pull("whole", cache=cache) for _ in range(3))
            print(f"cached fetch of '{name}': {seconds * 1e6:.1f} us")
        for length in (100, 1000, 10_000):
            seconds = best_seconds(graph_of(length).render, cache=cache)
            print(f"{length} frames: {seconds / length * 1e3:.2f} ms a frame")


if __name__ == "__main__":
    main()
