"""A picture that can give pixels, and the same once it is aligned and lit for one target."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from cleanplate.engine.contract.context import Context
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region
from cleanplate.kernels.arrays import full, replayed, resident
from cleanplate.kernels.compare import fit_light, relight_and_judge
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.planes import blur
from cleanplate.kernels.proxy import Packed, warp_packed
from cleanplate.nodes.analysis.plate_pixels import linear_on_device
from cleanplate.nodes.analysis.proxy import Proxy
from cleanplate.nodes.propagate.target import Target

Reading = Callable[[Region, Sequence[str]], Floats]
"""(h, w, 3) over a region: linear colour, or up to three named channels."""


def read_region(image: Image, region: Region, channels: Sequence[str]) -> Floats:
    """Beyond the data window its edge is held, so that the filter finds no black there."""
    inner = region & image.data_window
    if not inner:
        return np.zeros((*region.shape, 3), np.float32)
    if channels:
        pixels = np.zeros((*inner.shape, 3), np.float32)
        for index, name in enumerate(channels):
            pixels[..., index] = np.nan_to_num(image.channel(name, inner), posinf=0, neginf=0)
    else:
        pixels = image.linear(inner)
    return _held_at_edges(pixels, inner, region)


def _held_at_edges(pixels: Floats, inner: Region, region: Region) -> Floats:
    if inner == region:
        return pixels
    rows = inner.top - region.top, region.bottom - inner.bottom
    return np.pad(
        pixels, (rows, (inner.left - region.left, region.right - inner.right), (0, 0)), "edge"
    )


def _read_frame(ctx: Context, frame: int, region: Region, channels: Sequence[str]) -> Floats:
    plate: Image = ctx.fetch("source", frame, region)
    if channels or not (inner := region & plate.data_window):
        return read_region(plate, region, channels)
    return _held_at_edges(linear_on_device(ctx, frame, inner), inner, region)


@dataclass(frozen=True, eq=False)
class Donor:
    frame: int
    proxy: Proxy
    read: Reading

    @property
    def packed(self) -> Packed:
        """Its proxy, on the render's device."""
        return resident(self.proxy.packed)

    @classmethod
    def plate(cls, ctx: Context, frame: int) -> Donor:
        return cls(frame, ctx.fetch("proxy", frame), partial(_read_frame, ctx, frame))


@dataclass(eq=False)
class Source:
    """Its planes cover the target's crop."""

    donor: Donor
    mesh: Floats
    picture: Floats
    clear: Floats
    gains: Floats
    weight: Floats

    @classmethod
    def warped(cls, donor: Donor, mesh: Floats, target: Target) -> Source:
        """Weighted by nothing more than how far it is from the edge of what it shows."""
        brightness = donor.proxy.exposure / target.exposure
        picture, clear = warp_packed(donor.packed, mesh, target.hole.shape, brightness)
        gains = full((3, *mesh.shape[1:]), 1, mesh)
        return cls(donor, mesh, picture, clear, gains, _away_from_edges(clear))

    def match(
        self, picture: Floats, judged: Floats, lit: Floats | None, doubt: float = 1e-5
    ) -> Floats:
        """Lights it like `picture` where `lit`. Gives its error where `judged`, at quarter size."""
        if lit is not None:
            self.gains = fit_light(picture, self.picture, lit * self.clear)
        return relight_and_judge(picture, self.picture, judged * self.clear, self.gains, doubt)


@replayed
def _away_from_edges(clear: Floats) -> Floats:
    weight: Floats = np.clip(2 * blur(clear[None], 0.6)[0] - 1, 0.02, 1) * clear
    return weight
