"""Invents what no frame shows, from patches of what lies around it.

This runs on key frames only, and stays on the CPU.
"""

from collections.abc import Iterator

import numpy as np

from cleanplate.engine.values.region import Region
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.patch_match import RADIUS, Offsets, improve, vote
from cleanplate.kernels.planes import blur, enlarge, halve, spread, weighted
from cleanplate.kernels.proxy import Flags, any_in_blocks
from cleanplate.kernels.structure import continue_lines
from cleanplate.nodes.analysis.proxy import grey_of

_MOST_PIXELS = 12_000
"""Patches are matched at the finest scale where no more than this are unknown."""
_COARSEST_DEPTH = 8
"""Matching starts at the scale where no unknown pixel is further than this from an edge."""
_TILE = 256
_WHOLE = 0.75
"""The known share at which a reduced pixel counts as known."""
_USUAL, _HEADROOM = 0.995, 1.5
"""Nothing is drawn on as more than so many times this quantile of the picture around."""
_ANOTHER_OBJECT = 0.15
"""A copy this far from the tones around it shows another object, which must not fade."""


def synthesise(planes: Floats, unknown: Flags, banned: Flags) -> None:
    """Fills the unknown pixels of (n, h, w) planes in place, copying none that is banned.

    The first three planes are colour on the analysis curve. The rest follow their choices.
    """
    pending = unknown.copy()
    for part, crop, depth in _jobs(unknown):
        index = crop.within(Region(0, 0, *unknown.shape[::-1]))
        now = np.zeros(crop.shape, np.bool_)
        now[part.within(crop)] = pending[index][part.within(crop)]
        if now.any():
            view = planes[:, index[0], index[1]]
            made = _invent(np.ascontiguousarray(view), pending[index], banned[index], depth)
            view[:, now] = made[:, now]
            pending[index] &= ~now


def _jobs(unknown: Flags) -> Iterator[tuple[Region, Region, float]]:
    """Each part to fill, the picture to draw on for it, and its greatest distance from an edge."""
    import cv2

    whole = Region(0, 0, *unknown.shape[::-1])
    marks = unknown.astype(np.uint8)
    _, _, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(marks, np.ones((9, 9), np.uint8)))
    distance = cv2.distanceTransform(marks, cv2.DIST_L2, 3)
    for left, top, width, height, _ in boxes[1:].tolist():
        box = Region(left, top, left + width, top + height)
        depth = min(float(distance[box.within(whole)].max()), max(width, height))
        # A long, thin hole such as a wire is done a stretch at a time.
        step = max(_TILE, int(12 * depth))
        for y in range(top, box.bottom, step):
            for x in range(left, box.right, step):
                part = Region(x, y, x + step, y + step) & box
                yield part, part.grown(int(2.5 * depth) + 24) & whole, depth


def _invent(planes: Floats, unknown: Flags, banned: Flags, depth: float) -> Floats:
    known = (~(unknown | banned)).astype(np.float32)
    if known.any():
        # One hot pixel at the edge would light the whole hole.
        most = _HEADROOM * np.quantile(np.abs(planes[:3, known > 0]).max(axis=0), _USUAL)
        planes = np.concatenate([planes[:3].clip(-most, most), planes[3:]], dtype=np.float32)
    first = max(0, int(np.ceil(np.log(unknown.sum() / _MOST_PIXELS) / np.log(4))))
    levels = _feature_pyramid(planes[:3], known, unknown, first, depth)
    guide = _guide(levels[min(1, len(levels) - 1)][0])
    guide_scale = 2 ** (first + min(1, len(levels) - 1))
    smooth = spread(planes, known)
    smooth[:3] = np.where(known > 0, planes[:3], enlarge(guide[:3], known.shape, guide_scale))
    if (offsets := _match(levels)) is None:
        return smooth
    # The pixels just outside are copied too, to learn how far the copy is from joining up.
    wider = any_in_blocks(unknown, 1, 2)
    join = max(depth / 8, 1.5)
    start = np.concatenate([smooth, smooth[:3] - blur(smooth[:3], join)]).transpose(1, 2, 0)
    voted = vote(np.ascontiguousarray(start), wider, known == 0, offsets, 1.5, scale=2**first)
    made, detail = np.split(np.ascontiguousarray(voted.transpose(2, 0, 1)), [len(smooth)])
    # This softens the joins between patches, and leaves the edges that were copied.
    made[:3] = blur(made[:3], join) + detail
    made[:3] += spread(planes[:3] - made[:3], known * wider, 2.0)
    # A copy can bring broad tones that do not belong. Those of the surroundings are a safer bet.
    tones = blur((smooth[:3] - made[:3]) * unknown, max(depth * 0.2, 1))
    made[:3] += 0.6 * tones / (1 + np.square(tones).sum(axis=0) / _ANOTHER_OBJECT**2)
    return made


def _guide(sums: Floats) -> Floats:
    known = sums[-1] >= _WHOLE
    values = sums[:-1] / np.maximum(sums[-1], 1e-6)
    return continue_lines(values, known, spread(values, sums[-1] * known, 2.0))


def _match(levels: list[tuple[Floats, Flags]]) -> Offsets | None:
    """Offsets at the scale of the first level, found from coarse to fine."""
    offsets = None
    for level, (sums, missing) in reversed(list(enumerate(levels))):
        bad = sums[-1] < _WHOLE
        beyond = np.pad(bad, RADIUS, constant_values=True)
        usable = ~any_in_blocks(beyond, 1, RADIUS)[RADIUS:-RADIUS, RADIUS:-RADIUS]
        if offsets is None and np.count_nonzero(usable) < (100 if level else 1):
            continue
        wanted = any_in_blocks(missing, 1, 2)
        guide = features = np.ascontiguousarray(_guide(sums).transpose(1, 2, 0))
        if offsets is None:
            offsets, rounds = _nearest(usable), 4
        else:
            doubled = 2 * offsets.repeat(2, axis=0).repeat(2, axis=1)
            offsets, rounds = np.ascontiguousarray(doubled[: len(bad), : bad.shape[1]]), 2
            features = vote(guide, missing, bad, offsets, 2.5)
        for step in range(rounds * 3):
            if step and step % 3 == 0:
                features = vote(guide, missing, bad, offsets, 2.5)
                features += (guide - features) * np.float32(0.3 * (level > 0))
            offsets = improve(features, usable, wanted, offsets, step)
    return offsets


def _feature_pyramid(
    colour: Floats, known: Floats, unknown: Flags, first: int, depth: float
) -> list[tuple[Floats, Flags]]:
    """Weighted colour and roughness. Without roughness, smooth patches would always win."""
    sums = halve(weighted(colour, known), first)
    missing = halve(unknown[None].astype(np.float32), first)
    grey = grey_of(sums[:3]) / np.maximum(sums[3], 1e-6)
    steps = np.zeros((2, *grey.shape), np.float32)
    whole = sums[3] >= _WHOLE
    steps[0, 1:] = np.abs(np.diff(grey, axis=0)) * (whole[1:] & whole[:-1])
    steps[1, :, 1:] = np.abs(np.diff(grey, axis=1)) * (whole[:, 1:] & whole[:, :-1])
    sums = np.concatenate([sums[:3], 3.5 * blur(steps, 1.5) * sums[3], sums[3:]])
    levels = [(sums, missing[0] > 0.02)]
    while depth / 2 ** (first + len(levels) - 1) > _COARSEST_DEPTH and min(sums.shape[1:]) >= 32:
        sums, missing = halve(sums), halve(missing)
        levels.append((sums, missing[0] > 0.25))
    return levels


def _nearest(usable: Flags) -> Offsets:
    import cv2

    _, labels = cv2.distanceTransformWithLabels(
        (~usable).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    nearest = np.argwhere(usable)[np.asarray(labels, np.intp) - 1]
    return np.ascontiguousarray(nearest - np.indices(usable.shape).transpose(1, 2, 0), np.int32)
