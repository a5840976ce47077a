"""Finds the wires in a hole."""

from dataclasses import dataclass

import numpy as np

from cleanplate.engine.contract.context import Context
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.region import Region
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.proxy import Flags
from cleanplate.nodes.analysis.proxy import hidden_pixels
from cleanplate.nodes.propagate.wires.bridges import Bridges, Indices
from cleanplate.nodes.propagate.wires.points import Points

_THICK = 9
"""A hole is thin where no square of this side fits in it."""
_LEAST_LENGTH = 0.25
"""The share of the frame that a thin part of a larger hole must span to count as a wire."""
_SIDE = 2
"""Pixels on each side of a wire from which it is bridged."""


@dataclass(frozen=True, eq=False)
class Wires:
    points: Points
    """The wires' pixels and those beside them."""
    colour: Floats
    """The plate's at each point, where it can be seen."""
    bridges: Bridges
    """Their pixels are indices into `points`."""

    @property
    def places(self) -> Indices:
        """(n, 2): x and y in the file of each pixel that is bridged."""
        return self.points.places[self.bridges.pixels]

    @classmethod
    def find(cls, ctx: Context, hole: Matte, plate: Image) -> Wires | None:
        import cv2

        region = hole.region.grown(_SIDE) & plate.data_window
        holed = hole.over(region) > 0
        if (thin := _thin_parts(holed, plate.display_window)) is None:
            return None
        near = cv2.dilate(thin.view(np.uint8), np.ones((2 * _SIDE + 1,) * 2, np.uint8))
        known = near.view(np.bool_)
        flat = np.flatnonzero(known)
        points = Points.at(flat, region)
        colour = points.read(plate.linear)
        known &= ~(holed | hidden_pixels(ctx, plate, region))
        known.ravel()[flat] &= np.isfinite(colour).all(axis=1)
        colour[~known.ravel()[flat]] = 0
        bridges = Bridges.over(thin, known)
        return cls(points, colour, bridges.among(flat)) if bridges.pixels.size else None


def bridge_unseen(planes: Floats, unknown: Flags, hidden: Flags, frame: Region) -> None:
    """Fills the narrow wires of (n, h, w) planes, and takes them out of `unknown`, in place."""
    if (thin := _thin_parts(hidden, frame)) is None:
        return
    bridges = Bridges.over(thin & unknown, ~hidden)
    values = np.moveaxis(planes.reshape(len(planes), -1)[:, bridges.sides], 0, -1)
    rows, columns = np.divmod(bridges.pixels, unknown.shape[1])
    planes[:, rows, columns] = bridges.interpolate(values, bridges.weights(values)).T
    unknown[rows, columns] = False


def _thin_parts(hole: Flags, frame: Region) -> Flags | None:
    import cv2

    square = np.ones((_THICK, _THICK), np.uint8)
    if not (core := cv2.erode(hole.view(np.uint8), square, borderValue=0)).any():
        return hole
    thin: Flags = hole & (cv2.dilate(core, square, iterations=2) == 0)
    length = _LEAST_LENGTH * max(frame.shape)
    if np.count_nonzero(thin) < length:
        return None
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(thin.view(np.uint8))
    is_long = np.asarray(boxes)[:, 2:4].max(axis=1) >= length
    return thin & is_long[np.asarray(labels, np.intp)] if is_long[1:].any() else None
