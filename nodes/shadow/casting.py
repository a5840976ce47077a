"""Decides which of a frame's darkened places each masked subject casts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import PerFrame
from cleanplate.engine.contract.serialiser import record_serialiser
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.mesh_flow import Layout
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.proxy import Flags, any_in_blocks
from cleanplate.nodes.analysis.chain import chain_needs
from cleanplate.nodes.analysis.distance import distance_from
from cleanplate.nodes.analysis.proxy import fetch_matte
from cleanplate.nodes.propagate.target import Target
from cleanplate.nodes.shadow.darkening import DISTANCES, Darkening

_SAME_SUBJECT = 6
"""Parts of a mask within twice this many proxy pixels are of one subject."""
_TOUCHING, _PENUMBRA = 0.08, 0.25
"""As shares of a subject's size: how near a shadow starts, and how far its faint part reaches."""
_LEAST_AREA, _FEWEST = 0.001, 4
"""What a patch needs of surely darker pixels: as a share of the subject, and in number."""


@dataclass(frozen=True, eq=False)
class Cast:
    subjects: Floats
    """(n, 3): each one's centre, x and y, and the root of its area, in proxy pixels."""
    places: NDArray[np.int32]
    """(3, m): the subject, y and x of each shaded pixel of the proxy."""


class FindCast(PerFrame[Cast]):
    serialiser = record_serialiser(Cast)

    def frames_needed(self, ctx: Context) -> Needs:
        near = range(ctx.frame - DISTANCES[-1], ctx.frame + DISTANCES[-1] + 1)
        return {
            **dict.fromkeys(("layout", "source", "mask"), (ctx.frame,)),
            **dict.fromkeys(("proxy", "pyramid"), near),
            **chain_needs(ctx, near),
        }

    def compute(self, ctx: Context) -> Cast:
        import cv2

        layout: Layout = ctx.fetch("layout")
        mask = fetch_matte(ctx, "mask", ctx.fetch("source"))
        assert mask is not None
        window = layout.in_file(layout.bounds)
        masked = any_in_blocks(mask.over(window) > 0, layout.factor)
        if not masked.any():
            return Cast(np.zeros((0, 3), np.float32), np.zeros((3, 0), np.int32))
        around = mask.region.grown(2 * max(mask.region.shape)) & window
        target = Target.around(ctx, Matte(around, mask.over(around), mask.display_window))
        darkening, crop = Darkening.of(ctx, target), target.crop
        masked = masked[crop.within(layout.bounds)]
        count, groups = cv2.connectedComponents(any_in_blocks(masked, 1, _SAME_SUBJECT).view("u1"))
        subjects, places = [], []
        for number in range(count - 1):
            subject = masked & (groups == number + 1)
            rows, columns = subject.nonzero()
            size = len(rows) ** 0.5
            subjects.append((columns.mean() + crop.left, rows.mean() + crop.top, size))
            shaded = np.argwhere(_cast_by(subject, rows.mean(), size, darkening))
            places.append(np.insert(shaded + np.array([crop.top, crop.left]), 0, number, axis=1))
        return Cast(np.array(subjects, np.float32), np.concatenate(places).T.astype(np.int32))


def _cast_by(subject: Flags, middle: float, size: float, darkening: Darkening) -> Flags:
    """The patches that touch its lower half, or lie beneath it as under a jump."""
    import cv2

    away = distance_from(subject)
    near = (away < _TOUCHING * size + 2) | (np.maximum.accumulate(subject) & (away < size))
    near[: int(middle)] = False
    count, patches = cv2.connectedComponents(darkening.likely.view(np.uint8))
    labels = np.asarray(patches, np.intp)

    def patches_in(place: Flags, least: float) -> Flags:
        return (np.bincount(labels[darkening.sure & place], minlength=count) >= least)[labels]

    def around(shade: Flags) -> Flags:
        return distance_from(shade & darkening.sure) < _PENUMBRA * size

    main = patches_in(near, max(_LEAST_AREA * size**2, _FEWEST))
    if not main.any():
        return main
    cast = main | patches_in(around(main) & near, _FEWEST)
    cast &= around(cast)
    # Its tips may show along the mask's edge, where too little can be seen to compare.
    feet = np.maximum.accumulate(cast.any(axis=1))[:, None] & subject & near
    return cast | feet
