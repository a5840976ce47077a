"""Finds the wires in a hole, and joins their fill to the pixels on either side.

A wire is thinner than a pixel of the proxy, where every other decision is made, and the picture
beside it says more about what it hides than a source that is slightly out of line.
"""

from dataclasses import dataclass

import numpy as np

from cleanplate.engine.contract.context import Context
from cleanplate.engine.values.fill import Fill
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.region import Region
from cleanplate.kernels.curve import decode, encode
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.proxy import Flags
from cleanplate.nodes.analysis.proxy import hidden_pixels
from cleanplate.nodes.propagate.bridges import Bridges, Indices

_THICK = 9
"""A hole is thin where no square of this side fits in it."""
_LEAST_LENGTH = 0.25
"""The share of the frame that a thin part of a larger hole must span to count as a wire."""
_SIDE = 2
"""Pixels on each side of a wire from which it is bridged."""
_CELL = 32
"""The side of the squares over which the fill is compared with the plate."""


@dataclass(frozen=True, eq=False)
class Wires:
    hole: Matte
    """The hole and the wires' sides, which are filled too, to learn how well the fill fits."""
    alpha: Floats
    """The true hole's, over the same region."""
    thin: Flags

    @classmethod
    def find(cls, hole: Matte, plate: Image) -> Wires | None:
        import cv2

        region = hole.region.grown(_SIDE) & plate.data_window
        alpha = hole.over(region)
        if (thin := _thin_parts(alpha > 0, plate.display_window)) is None:
            return None
        sides = cv2.dilate(thin.view(np.uint8), np.ones((2 * _SIDE + 1,) * 2, np.uint8))
        return cls(Matte(region, np.maximum(alpha, sides), hole.display_window), alpha, thin)

    def join(self, ctx: Context, fill: Fill, exposure: float) -> None:
        """Bridges each wire from its sides, in place. The fill adds the detail it gets right."""
        plate = fill.plate.linear(fill.region)
        known = (self.hole.alpha > 0) & (self.alpha == 0)
        known &= ~hidden_pixels(ctx, fill.plate, fill.region)
        known[known] = np.isfinite(plate[known]).all(axis=1)
        bridges = Bridges.over(self.thin, known)
        if not bridges.pixels.size:
            return
        real, filled = (
            encode(colour.reshape(-1, 3)[bridges.sides], exposure)
            for colour in (plate, fill.colour)
        )
        at = np.divmod(bridges.pixels, fill.region.width)
        weights, own = bridges.weights(real), encode(fill.colour[at], exposure)
        smooth = bridges.interpolate(real, weights)
        detail = own - bridges.interpolate(filled, weights)
        joined = smooth + _agreement(real, filled, weights, *at)[:, None] * detail
        joined = np.maximum(joined, np.minimum(np.minimum(own, smooth), 0))
        fill.colour[at] = decode(own + (joined - own) * bridges.narrowness[:, None], exposure)


def bridge_unseen(planes: Floats, unknown: Flags, hidden: Flags, frame: Region) -> None:
    """Fills the narrow wires of (n, h, w) planes, and takes them out of `unknown`, in place."""
    if (thin := _thin_parts(hidden, frame)) is None:
        return
    bridges = Bridges.over(thin & unknown, ~hidden)
    values = np.moveaxis(planes.reshape(len(planes), -1)[:, bridges.sides], 0, -1)
    narrow = bridges.narrowness == 1
    rows, columns = np.divmod(bridges.pixels[narrow], unknown.shape[1])
    planes[:, rows, columns] = bridges.interpolate(values, bridges.weights(values))[narrow].T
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


def _agreement(
    real: Floats, filled: Floats, weights: Floats, rows: Indices, columns: Indices
) -> Floats:
    """0..1: how much of the fill's finest detail beside the wire is the plate's too."""
    ours, theirs = (sides[:, [1, 2]] - sides[:, [0, 3]] for sides in (real, filled))
    cells = rows // _CELL * (columns.max() // _CELL + 1) + columns // _CELL
    shared, total = (
        np.bincount(cells, ((one * theirs).sum(axis=(1, 3)) * weights).sum(axis=0))
        for one in (ours, theirs)
    )
    agreement: Floats = np.clip(shared / (total + 1e-12), 0, 1).astype(np.float32)[cells]
    return agreement
