"""The small, masked copies of a shot's frames on which all analysis runs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import or_

import numpy as np

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import PerFrame, Reduction
from cleanplate.engine.contract.serialiser import record_serialiser
from cleanplate.engine.devices.device import current
from cleanplate.engine.errors import GraphError
from cleanplate.engine.media.reading import check_size
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.mesh_flow import Layout
from cleanplate.engine.values.region import Region
from cleanplate.kernels.arrays import contiguous, download, empty, on_gpu, resident, upload
from cleanplate.kernels.curve import encode, exposure_of
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.proxy import (
    FILTER_REACH,
    Flags,
    Packed,
    any_in_blocks,
    average_visible,
    pack,
    unpack,
)
from cleanplate.kernels.solver.pyramid import Pyramid, build_pyramid
from cleanplate.nodes.analysis.plate_pixels import linear_on_device

MATTES = ("mask", "holdout", "surface")
_LEAST_SIDE = 8
_STRIP_ROWS = 128


@dataclass(frozen=True, eq=False)
class Proxy:
    packed: Packed
    exposure: float
    """That of the frame's visible pixels, to which its curve is adapted."""


class FindLayout(Reduction[Layout]):
    """One layout for the shot, so that meshes chain even where the data window changes."""

    serialiser = record_serialiser(Layout)

    size: int

    def frames_needed(self, ctx: Context) -> Needs:
        return {"source": ctx.shot}

    def compute(self, ctx: Context) -> Layout:
        window = reduce(or_, (ctx.fetch("source", frame).data_window for frame in ctx.shot))
        if min(window.shape) < _LEAST_SIDE:
            raise GraphError(
                f"the plate is {window.width}x{window.height} at this render's scale, "
                f"and needs at least {_LEAST_SIDE} pixels a side"
            )
        check_size(window)
        # By area, so that overscan or an unusual shape does not halve the resolution.
        factor = max(1, int((window.width * window.height * 16 / 9) ** 0.5 / self.size + 0.05))
        width, height = -(-window.width // factor), -(-window.height // factor)
        return Layout(window.left, window.top, width, height, factor)


def fetch_matte(ctx: Context, name: str, plate: Image) -> Matte | None:
    if not ctx.connections(name):
        return None
    matte: Matte = ctx.fetch(name)
    matte.check_size(plate.display_window, plate.origin)
    return matte


def outside(image: Image, region: Region) -> Flags:
    """The pixels of a region that lie beyond the data window."""
    flags = np.ones(region.shape, np.bool_)
    flags[(image.data_window & region).within(region)] = False
    return flags


def hidden_pixels(ctx: Context, plate: Image, region: Region) -> Flags:
    """Where this frame must not be looked at."""
    hidden = outside(plate, region)
    for name in ("mask", "holdout"):
        if (matte := fetch_matte(ctx, name, plate)) and (shared := matte.region & region):
            hidden[shared.within(region)] |= matte.alpha[shared.within(matte.region)] > 0
    if surface := fetch_matte(ctx, "surface", plate):
        hidden |= surface.over(region) < 0.5
    return hidden


def make_proxy(image: Image, hidden: Flags, layout: Layout) -> Proxy:
    """`hidden` covers the whole layout. NaN and inf are added to it."""
    return _reduced(image.linear, hidden, layout)


def _reduced(read: Callable[[Region], Floats], hidden: Flags, layout: Layout) -> Proxy:
    means, window = empty((4, layout.height, layout.width), hidden), layout.in_file(layout.bounds)
    # In strips, which stay in the processor's cache, or fit in a share of the GPU's memory.
    rows = current().video_memory // (200 * window.width) if on_gpu(hidden) else 0
    step = -(-max(rows, _STRIP_ROWS) // layout.factor)
    for top in range(0, layout.height, step):
        strip = layout.in_file(Region(0, top, layout.width, top + step)) & window
        means[:, top : top + step] = average_visible(
            contiguous(read(strip)), hidden[strip.within(window)], layout.factor
        )
    linear, visible = means[:3], means[3]
    exposure = exposure_of(linear[:, ::2, ::2][:, visible[::2, ::2] > 0])
    clear = ~any_in_blocks(hidden, layout.factor, FILTER_REACH)
    return Proxy(download(pack(encode(linear, exposure), visible, clear)), exposure)


class MakeProxy(PerFrame[Proxy]):
    serialiser = record_serialiser(Proxy)

    def frames_needed(self, ctx: Context) -> Needs:
        return dict.fromkeys(("layout", "source", *MATTES), (ctx.frame,))

    def compute(self, ctx: Context) -> Proxy:
        layout: Layout = ctx.fetch("layout")
        plate: Image = ctx.fetch("source")
        hidden = upload(hidden_pixels(ctx, plate, layout.in_file(layout.bounds)))
        return _reduced(partial(linear_on_device, ctx, ctx.frame), hidden, layout)


def pyramid_of(proxy: Proxy) -> Pyramid:
    picture, visible = unpack(resident(proxy.packed))
    return build_pyramid(grey_of(picture), visible)


def grey_of(picture: np.ndarray) -> np.ndarray:
    return (picture[0] + picture[1] + picture[2]) * np.float32(1 / 3)


class MakePyramid(PerFrame[Pyramid]):
    """On the render's device."""

    def frames_needed(self, ctx: Context) -> Needs:
        return {"proxy": (ctx.frame,)}

    def compute(self, ctx: Context) -> Pyramid:
        return pyramid_of(ctx.fetch("proxy"))
