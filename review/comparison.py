"""Compares two shots, frame by frame."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from cleanplate.api import (
    CleanplateError,
    Graph,
    GraphError,
    Image,
    Session,
    describe_frames,
    parse_frames,
)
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
    if masks:
        readers = [graph.add(f"mask{n}", "Reader", path=mask) for n, mask in enumerate(masks, 1)]
        graph.add("mask", "Matte", {"mattes": readers}, channel=mask_channel)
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
        for frame in numbers if numbers else (None,):
            yield frame, _compare_frame(session, frame, bool(masks))


def _compare_frame(session: Session, frame: int | None, masked: bool) -> Difference:
    a: Image = session.pull("A", frame)
    b: Image = session.pull("B", frame)
    window = a.display_window
    if window.shape != b.display_window.shape:
        raise CleanplateError(
            f"{a.origin} is {window.width}x{window.height}, "
            f"but {b.origin} is {b.display_window.width}x{b.display_window.height}"
        )
    if a.colour_space.linear_name != b.colour_space.linear_name:
        raise CleanplateError(
            f"{a.origin} is {a.colour_space.name} and {b.origin} is {b.colour_space.name}, "
            "whose primaries differ; convert one, or state --colour-space"
        )
    inside = np.ones(window.shape, np.bool_)
    if masked:
        matte = session.pull("mask", frame)
        matte.check_size(window, a.origin)
        inside = matte.over(window) > 0
    return difference(a.linear(window), b.linear(b.display_window), inside)
