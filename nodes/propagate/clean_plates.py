"""The artist's paint, tracked and relit through the shot."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import PerFrame
from cleanplate.engine.media.colour import convert
from cleanplate.engine.values.fill import Fill
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.matte import check_windows
from cleanplate.engine.values.mesh_flow import Layout
from cleanplate.engine.values.region import Region
from cleanplate.kernels.arrays import download
from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.analysis.chain import mesh_to
from cleanplate.nodes.analysis.proxy import Proxy, fetch_matte, make_proxy, outside
from cleanplate.nodes.propagate.pixels import match_blur, soften, sum_sources
from cleanplate.nodes.propagate.source import Donor, Source, read_region
from cleanplate.nodes.propagate.target import Target


@dataclass(frozen=True, eq=False)
class Paint:
    image: Image
    """Premultiplied RGBA, in the plate's linear space."""
    proxy: Proxy


class PreparePaint(PerFrame[Paint]):
    """The clean plate on connection `index`, which was painted on this frame."""

    index: int

    def frames_needed(self, ctx: Context) -> Needs:
        return dict.fromkeys(("layout", "source", "holdout", "clean_plates"), (ctx.frame,))

    def compute(self, ctx: Context) -> Paint:
        layout: Layout = ctx.fetch("layout")
        plate: Image = ctx.fetch("source")
        painted = _as_painted_on(plate, ctx.fetch("clean_plates", index=self.index))
        check_windows(painted.display_window, painted.origin, plate.display_window, plate.origin)
        window = layout.in_file(layout.bounds)
        region = painted.data_window & plate.data_window
        pixels = np.zeros((*plate.data_window.shape, 4), np.float32)
        pixels[region.within(plate.data_window)] = _premultiplied(painted, plate, region)
        image = Image.from_array(pixels, data_window=plate.data_window)
        hidden = outside(plate, window)
        if holdout := fetch_matte(ctx, "holdout", plate):
            hidden |= holdout.over(window) > 0
        return Paint(image, make_proxy(image, hidden, layout))


def _as_painted_on(plate: Image, painted: Image) -> Image:
    """Paint programs drop a file's colour tags, and leave its values as they were."""
    guess, space = painted.find_colour_space(), plate.colour_space
    if not guess.assumed or (space.is_linear and not guess.is_linear):
        return painted
    holds_codes = not guess.is_linear or painted.format == plate.format
    space = space if holds_codes else space.linear
    return replace(painted, find_colour_space=lambda: space, on_assumed=None)


def _premultiplied(painted: Image, plate: Image, region: Region) -> Floats:
    colour = convert(
        painted.linear(region), painted.colour_space.linear_name, plate.colour_space.linear_name
    )
    channel = painted.parts[0].alpha
    alpha = np.nan_to_num(painted.channel(channel.name, region)).clip(0, 1) if channel else None
    # Paint tools often save a whole frame with an alpha that was never used.
    if alpha is None or not alpha.any():
        alpha = np.ones(region.shape, np.float32)
    if painted.straight_alpha:
        colour *= alpha[..., None]
    return np.dstack([colour * (alpha > 0)[..., None], alpha])


def paint_over(
    ctx: Context, fill: Fill, target: Target, frames: Sequence[int], relight: bool
) -> None:
    """Lays the clean plates, which were painted on these frames, over a new fill, in place."""
    region, wanted = fill.region, fill.alpha > 0
    at = wanted.nonzero()  # Gathered, so that scattered holes do not cost their bounds.
    colour = np.zeros((len(at[0]), 3), np.float32)
    total, opacity, best, origin = np.zeros((4, len(colour)), np.float32)
    for index, frame in enumerate(frames):
        if (mesh := mesh_to(ctx, target.crop, target.background, frame)) is None:
            continue
        paint: Paint = ctx.fetch(f"paint{index}", frame)
        # Light and focus are those of the frame that was painted on, whatever the paint changed.
        source = Source.warped(Donor.plate(ctx, frame), mesh, target)
        own = target.visible * (target.subject < 0.5)
        source.match(target.picture, own, own if relight and frame != ctx.frame else None)
        blurs = match_blur(target, source.picture, source.clear > 0)
        donor = Donor(frame, paint.proxy, partial(read_region, paint.image))
        source = replace(source, donor=donor, weight=np.ones_like(source.weight))
        lit = sum_sources([source], target, region)
        lit[..., 3] = sum_sources([source], target, region, ["A"])[..., 0].clip(0, 1)
        lit = download(soften(lit, wanted, blurs, target.layout.factor))[at]
        # Each plate rules near its own frame, and hands over smoothly to the next.
        share = np.float32((abs(frame - ctx.frame) + 1e-3) ** -2)
        colour += share * lit[..., :3]
        weight = share * lit[..., 3]
        total += weight
        origin[weight > best] = frame
        np.maximum(best, weight, out=best)
        np.maximum(opacity, lit[..., 3], out=opacity)
    colour /= np.maximum(total, 1e-30)[..., None]
    fill.colour[at] += (colour - fill.colour[at]) * opacity[..., None]
    fill.confidence[at] += (1 - fill.confidence[at]) * opacity
    fill.unseen[at] *= 1 - opacity
    fill.source_frame[at] = np.where(opacity > 0.5, origin, fill.source_frame[at])
