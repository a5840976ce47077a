"""Pictures of a graph, as text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from cleanplate.engine.graph.check import wiring
from cleanplate.engine.graph.declaration import GraphDeclaration

Style = Literal["text", "dot", "mermaid"]


class _Wire(NamedTuple):
    source: str
    output: str
    """Empty for the first."""
    input: str


Wires = dict[str, list[_Wire]]
"""What goes into each node, upstream nodes first."""


def draw(graph: GraphDeclaration, style: Style) -> str:
    wires = {
        name: [
            _Wire(source, output * (output != next(iter(graph.nodes[source].type.outputs))), port)
            for port, connected in inputs.items()
            for source, output in connected
        ]
        for name, inputs in wiring(graph).items()
    }
    kinds = {name: graph.nodes[name].type.__name__ for name in wires}
    return "\n".join({"text": _text, "dot": _dot, "mermaid": _mermaid}[style](kinds, wires))


def _text(kinds: dict[str, str], wires: Wires) -> Iterator[str]:
    """A row for each node, and a lane that runs down from it to the last node that it feeds."""
    last_use = {wire.source: name for name, into in wires.items() for wire in into}
    lanes: list[str | None] = []
    rows = []
    for name, into in wires.items():
        used = [lane for lane, node in enumerate(lanes) if node in {wire.source for wire in into}]
        ending = [lane for lane in used if last_use[lanes[lane] or ""] == name]
        reusable = ending[-1:] == used[-1:] != []
        after = used[-1] + 1 if used else 0
        own = used[-1] if reusable else [*lanes, None].index(None, after)
        lanes += [None] * (own + 1 - len(lanes))
        start, row = min([*used, own]), ""
        for lane, node in enumerate(lanes):
            across = start <= lane < own
            if lane in used:
                mark = ("╰┴" if lane in ending else "├┼")[lane > start]
            else:
                mark = "│" if node else "─" if across else " "
            row += ("●" if lane == own else mark) + ("─" if across else " ")
        for lane in ending:
            lanes[lane] = None
        lanes[own] = name if name in last_use else None
        rows.append(row)
    names = max(map(len, wires), default=0)
    for row, (name, into) in zip(rows, wires.items(), strict=True):
        ports = defaultdict(list)
        for wire in into:
            ports[wire.input].append(".".join(filter(None, (wire.source, wire.output))))
        inputs = ", ".join(f"{port}: {' + '.join(feeds)}" for port, feeds in ports.items())
        kind = f"{kinds[name]} ({inputs})" if inputs else kinds[name]
        yield f"{row:{2 * len(lanes)}} {name:{names}}  {kind}"


def _edges(wires: Wires) -> Iterator[tuple[int, int, str]]:
    numbers = {name: number for number, name in enumerate(wires)}
    for name, into in wires.items():
        for wire in into:
            label = " → ".join(filter(None, (wire.output, wire.input)))
            yield numbers[wire.source], numbers[name], label


def _dot(kinds: dict[str, str], wires: Wires) -> Iterator[str]:
    def plain(text: str) -> str:
        return re.sub(r'["\\]', r"\\\g<0>", text).replace("&", "&amp;")

    yield "digraph {"
    yield "  node [shape=box]"
    for number, (name, kind) in enumerate(kinds.items()):
        yield f'  n{number} [label="{plain(name)}\\n{kind}"]'
    for source, target, label in _edges(wires):
        yield f'  n{source} -> n{target} [label="{plain(label)}"]'
    yield "}"


def _mermaid(kinds: dict[str, str], wires: Wires) -> Iterator[str]:
    def plain(text: str) -> str:
        return re.sub(r"[^\w →-]", lambda sign: f"#{ord(sign[0])};", text)

    yield "flowchart TD"
    for number, (name, kind) in enumerate(kinds.items()):
        yield f'  n{number}["{plain(name)}<br>{kind}"]'
    for source, target, label in _edges(wires):
        yield f'  n{source} -->|"{plain(label)}"| n{target}'
