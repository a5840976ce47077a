"""Compares two shots, frame by frame."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from cleanplate.api import (
    IMAGE,
    MATTE,
    CleanplateError,
    Context,
    Graph,
    GraphError,
    Image,
    Input,
    Node,
    PortType,
    describe_frames,
    parse_frames,
)
from cleanplate.api.mattes import add_matte
from cleanplate.review.metrics import Difference, difference


def compare_shots(
    first: Path,
    second: Path,
    masks: Sequence[Path] = (),
    mask_channel: str | None = None,
    colour_space: str | None = None,
    frames: str | None = None,
) -> Iterator[tuple[int | None, Difference]]:
    """A still is compared with every frame of a shot. Between two stills the frame is None."""
    if mask_channel and not masks:
        raise GraphError("compare: --mask-channel goes with --mask")
    chosen = None if frames is None else parse_frames(frames)
    graph = Graph()
    for name, path in (("A", first), ("B", second)):
        graph.add(name, "Reader", path=path, colour_space=colour_space)
    mask = add_matte(graph, "mask", masks, channel=mask_channel)
    graph.add("compare", _Compare, {"a": "A", "b": "B", "mask": mask})
    with graph.open() as session:
        ours, theirs = session.frames("A"), session.frames("B")
        if not chosen and ours and theirs and ours != theirs:
            raise CleanplateError(
                f"{first} has frames {describe_frames(ours)}, but {second} has "
                f"{describe_frames(theirs)}; choose some with --frames"
            )
        for path, own in ((first, ours), (second, theirs)):
            if own and (absent := set(chosen or ()).difference(own)):
                raise GraphError(
                    f"{path} has frames {describe_frames(own)}, not {describe_frames(absent)}"
                )
        numbers = chosen or ours or theirs
        labels: Sequence[int | None] = numbers if numbers else (None,)
        yield from zip(labels, session.pulls("compare", numbers), strict=True)


class _Compare(Node):
    """A node, so that the host compares frames side by side."""

    inputs = {
        "a": Input(IMAGE, "A shot."),
        "b": Input(IMAGE, "Another."),
        "mask": Input(MATTE, "The pixels that count.", optional=True),
    }
    outputs = {"difference": PortType("difference")}

    def time_domain(self, inputs: Sequence[range | None]) -> range | None:
        return inputs[0] or inputs[1]

    def render(self, ctx: Context) -> Difference:
        a: Image = ctx.fetch("a")
        b: Image = ctx.fetch("b")
        window = a.display_window
        require_same_size(a, b)
        if a.colour_space.linear_name != b.colour_space.linear_name:
            raise CleanplateError(
                f"{a.origin} is {a.colour_space.name} and {b.origin} is {b.colour_space.name}, "
                "whose primaries differ; convert one, or state --colour-space"
            )
        inside = np.ones(window.shape, np.bool_)
        if ctx.connections("mask"):
            matte = ctx.fetch("mask")
            matte.check_size(window, a.origin)
            inside = matte.over(window) > 0
        return difference(a.linear(window), b.linear(b.display_window), inside)


def require_same_size(a: Image, b: Image) -> None:
    ours, theirs = a.display_window, b.display_window
    if ours.shape != theirs.shape:
        raise CleanplateError(
            f"{a.origin} is {ours.width}x{ours.height}, "
            f"but {b.origin} is {theirs.width}x{theirs.height}"
        )
