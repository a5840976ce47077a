"""Carries out a blend at full resolution."""

from collections.abc import Sequence

import numpy as np

from cleanplate.engine.values.region import Region
from cleanplate.kernels.arrays import download, upload, zeros
from cleanplate.kernels.cubic import add_warped, finish
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.lens_blur import DIRECTIONS, blur_along, missing_blur
from cleanplate.kernels.mesh import CELL, vertices
from cleanplate.kernels.planes import resample
from cleanplate.kernels.proxy import FILTER_REACH, Flags, any_in_blocks
from cleanplate.nodes.analysis.pieces import piece_size, pieces
from cleanplate.nodes.analysis.proxy import grey_of
from cleanplate.nodes.propagate.blend import Blend
from cleanplate.nodes.propagate.source import Source
from cleanplate.nodes.propagate.target import Target

_LEAST_WEIGHT = 0.05
"""A smaller share of a pixel is not worth reading a source for."""


def _reached(piece: Region, places: Floats, target: Target) -> Region:
    """The file pixels that a piece of the crop reads, given where each vertex lands."""
    corners = np.s_[
        :,
        piece.top // CELL : -(-piece.bottom // CELL) + 1,
        piece.left // CELL : -(-piece.right // CELL) + 1,
    ]
    low, high = places[corners].min(axis=(1, 2)), places[corners].max(axis=(1, 2))
    bounds = Region(int(low[0]) - 1, int(low[1]) - 1, int(high[0]) + 2, int(high[1]) + 2)
    return target.layout.in_file(bounds & target.layout.bounds).grown(FILTER_REACH + 1)


def sum_sources(
    sources: Sequence[Source], target: Target, region: Region, channels: Sequence[str] = ()
) -> Floats:
    """(h, w, 4) over `region`: weighted linear colour, or these channels unlit, and the weight."""
    layout, crop = target.layout, target.crop
    whole = layout.in_file(crop)
    corner = region.top - whole.top, region.left - whole.left
    # Weights are interpolated, so a hole's edge reads those of the pixels just outside it.
    near = any_in_blocks(target.hole > 0, 1, 1)
    hole = download(target.hole) > 0
    sums: Floats = zeros((*region.shape, 4), near)
    least = _LEAST_WEIGHT * min(layout.factor / 4, 1) ** 2
    size = piece_size(256, near) // layout.factor + 8
    for source in sources:
        gains = np.ones_like(source.gains) if channels else source.gains
        lit_mesh = np.concatenate([source.mesh, gains])
        active = near & (source.weight > least)
        if not (flags := download(active)).any():
            continue
        weight = source.weight * active
        places = (vertices(source.mesh.shape) + download(source.mesh)).clip(-1e6, 1e6)
        for piece in pieces(any_in_blocks(flags, 1, 1) & hole, size):
            part = layout.in_file(piece.moved(crop.left, crop.top)) & region
            read = _reached(piece, places, target)
            if part and read:
                add_warped(
                    sums,
                    corner,
                    part.within(region),
                    upload(source.donor.read(read, channels)),
                    (read.top - layout.top, read.left - layout.left),
                    lit_mesh,
                    weight,
                    source.donor.packed,
                    layout.factor,
                )
    return sums


def render_colour(blend: Blend, target: Target, region: Region, wanted: Flags) -> Floats:
    """Linear colour over `region`, where it is wanted."""
    whole = target.layout.in_file(target.crop)
    return finish(
        sum_sources(blend.sources, target, region),
        (region.top - whole.top, region.left - whole.left),
        upload(wanted),
        np.concatenate([blend.offset, blend.cover[None], blend.picture]),
        target.layout.factor,
        target.exposure,
    )


def at_full_size(planes: Floats, target: Target, region: Region) -> Floats:
    """Planes of the crop, interpolated over a region of the file."""
    whole, factor = target.layout.in_file(target.crop), target.layout.factor
    top, left = (
        (offset + 0.5) / factor - 0.5
        for offset in (region.top - whole.top, region.left - whole.left)
    )
    return resample(planes, region.shape, 1 / factor, top, left)


def match_blur(target: Target, picture: Floats, defined: Flags) -> list[float]:
    """The blur that a picture of the crop lacks beside the target, as `soften` takes it."""
    compared = defined & (target.visible > 0) & (target.subject < 0.3)
    return missing_blur(grey_of(target.picture), grey_of(picture), defined, compared)


def soften(colour: Floats, wanted: Flags, variances: Sequence[float], factor: int) -> Floats:
    for direction, variance in zip(DIRECTIONS, variances, strict=True):
        if variance:
            colour = blur_along(colour, upload(wanted), direction, variance * factor**2)
    return colour
