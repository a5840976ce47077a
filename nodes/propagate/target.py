"""The frame being filled, as analysis sees it: a crop of its proxy around the holes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cleanplate.engine.contract.context import Context
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.mesh_flow import Layout
from cleanplate.engine.values.region import Region
from cleanplate.kernels.arrays import resident, upload
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.mesh import CELL
from cleanplate.kernels.planes import resample
from cleanplate.kernels.proxy import any_in_blocks, unpack
from cleanplate.kernels.solver.pyramid import Pyramid, build_pyramid
from cleanplate.nodes.analysis.chain import fetch_flow
from cleanplate.nodes.analysis.proxy import Proxy, fetch_matte, grey_of

RING = 20
"""Proxy pixels around the holes on which sources are aligned, lit and judged."""


def replacement(
    ctx: Context,
    plate: Image,
    mix: bool = False,
    feather: float = 0,
    without: np.ndarray | None = None,
) -> Matte:
    """How much of each pixel the fill replaces. `without` is (n, 2): x and y to leave out."""
    mask = fetch_matte(ctx, "mask", plate)
    assert mask is not None
    region = mask.region.grown(int(feather) + (feather > 0)) & plate.data_window
    if not region:
        return Matte.from_array(np.zeros(region.shape, np.float32), region, plate.display_window)
    drawn = mask.over(region)
    alpha = drawn if mix else (drawn > 0).astype(np.float32)
    if without is not None:
        alpha[without[:, 1] - region.top, without[:, 0] - region.left] = 0
    if feather:
        alpha = _feathered(alpha, feather)
    if holdout := fetch_matte(ctx, "holdout", plate):
        alpha *= 1 - holdout.over(region)
    return Matte.from_array(alpha, region, plate.display_window)


def _feathered(alpha: Floats, width: float) -> Floats:
    import cv2

    outside = (alpha < 0.5).astype(np.uint8)
    distance = cv2.distanceTransform(outside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    ramp = np.clip(1 - distance / np.float32(width + 1), 0, 1)
    return np.where(outside, np.maximum(alpha, ramp * ramp * (3 - 2 * ramp)), alpha)


def subject_share(likelihood: Floats) -> Floats:
    return np.clip((likelihood - 0.35) / 0.3, 0, 1)


@dataclass(frozen=True, eq=False)
class Target:
    """Its planes are on the render's device."""

    layout: Layout
    crop: Region
    exposure: float
    picture: Floats
    hole: Floats
    """1 where any of the pixel is to be filled, else 0."""
    hidden: Floats
    """The share of each pixel that cannot be seen."""
    subject: Floats
    """The likelihood of the subject layer, which near a subject reaches into the hole."""

    @cached_property
    def visible(self) -> Floats:
        """1 where the whole pixel can be seen, else 0."""
        return (self.hidden == 0).astype(np.float32)

    @property
    def background(self) -> Pyramid:
        """What is visible and is not the subject, for aligning to."""
        return build_pyramid(grey_of(self.picture), self.visible * (self.subject < 0.5), 3)

    @property
    def foreground(self) -> Pyramid:
        """What is visible of the subject."""
        return build_pyramid(grey_of(self.picture), self.visible * subject_share(self.subject), 3)

    @classmethod
    def around(cls, ctx: Context, hole: Matte) -> Target:
        layout: Layout = ctx.fetch("layout")
        proxy: Proxy = ctx.fetch("proxy")
        near = layout.in_proxy(hole.region).grown(RING) & layout.bounds
        crop = Region(near.left // CELL * CELL, near.top // CELL * CELL, near.right, near.bottom)
        picture, visible = unpack(resident(proxy.packed)[crop.within(layout.bounds)])
        flags = upload(any_in_blocks(hole.over(layout.in_file(crop)) > 0, layout.factor))
        corner = crop.top / 2 - 0.25, crop.left / 2 - 0.25
        likelihood = resident(fetch_flow(ctx, ctx.frame).subject)
        subject = resample(likelihood[None], crop.shape, 0.5, *corner)[0]
        holes = flags.astype(np.float32)
        return cls(layout, crop, proxy.exposure, picture, holes, 1 - visible, subject)
