"""What other frames show of the wires' points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cleanplate.engine.contract.context import Context
from cleanplate.engine.values.mesh_flow import BACKGROUND, SUBJECT
from cleanplate.kernels.arrays import download, upload
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.mesh import motion_at
from cleanplate.kernels.proxy import Flags, clear_points
from cleanplate.nodes.propagate.settings import Steering
from cleanplate.nodes.propagate.source import Donor
from cleanplate.nodes.propagate.target import Target
from cleanplate.nodes.propagate.walk import Walk
from cleanplate.nodes.propagate.wires.finding import Wires
from cleanplate.nodes.propagate.wires.points import Points

_MOST_VIEWS = 4
"""Of each pixel, on each layer."""
_LEAST_SIDES = 0.25
_MAYBE_SUBJECT = 0.1


@dataclass(frozen=True, eq=False)
class View:
    donor: Donor
    moves: Floats
    """Of each point, in file pixels."""
    clear: Flags
    """The points that are read."""
    bridged: Flags
    """The bridges whose pixel it shows, and enough of whose sides."""

    def read(self, points: Points, channels: Sequence[str] = ()) -> Floats:
        return points.read_moved(lambda at: self.donor.read(at, channels), self.moves, self.clear)


def views_of(ctx: Context, wires: Wires, target: Target, steering: Steering) -> Iterator[View]:
    layout, crop, bridges = target.layout, target.crop, wires.bridges
    whole = layout.in_file(crop)
    places = ((wires.points.places + 0.5 - (whole.left, whole.top)) / layout.factor).astype("f4")
    x, y = places[bridges.pixels].T.astype(np.intp)

    def on_proxy(flags: Flags) -> Floats:
        plane = np.zeros(crop.shape, np.float32)
        plane[y[flags], x[flags]] = 1
        return upload(plane)

    crossing = download(target.subject)[y, x] > _MAYBE_SUBJECT
    for layer, wanted in ((BACKGROUND, np.ones_like(crossing)), (SUBJECT, crossing)):
        if not wanted.any():
            continue
        # The background's flow is near enough, as a wire hides little of it. A subject's drifts.
        picture = target.foreground if layer == SUBJECT else None
        walk = Walk(ctx, target, on_proxy(wanted), layer, steering)
        count = np.zeros(len(x), np.intp)
        for stop in walk:
            if picture:
                stop.chain.line_up(picture, steering.effort.steps)
            moves = motion_at(download(stop.chain.mesh), places)
            clear = clear_points(stop.donor.proxy.packed, places + moves)
            sides = (bridges.nearness * clear[bridges.sides]).sum(axis=(0, 1))
            bridged = clear[bridges.pixels] & (sides > _LEAST_SIDES)
            walk.satisfy(stop, 1 - on_proxy(~bridged))
            bridged &= wanted & (count < _MOST_VIEWS)
            if bridged.any():
                count += bridged
                used = np.zeros_like(clear)
                used[bridges.pixels[bridged]] = used[bridges.sides[..., bridged]] = True
                moves = (moves - np.array([crop.left, crop.top], np.float32)) * layout.factor
                yield View(stop.donor, moves, clear & used, bridged)
