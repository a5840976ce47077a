"""The tracks of markers: their passes, and the discs that they give on a frame."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import Pass
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.values.matte import Matte
from cleanplate.nodes.mask_tracker import shot
from cleanplate.nodes.mask_tracker.keys import LARGEST_MARKER, Key, Keys, by_frame
from cleanplate.nodes.mask_tracker.method import Step
from cleanplate.nodes.mask_tracker.passes import (
    Follow,
    ReadKey,
    drawn_mask,
    mask_needs,
    pass_name,
    points_on_plate,
    track_passes,
)
from cleanplate.nodes.mask_tracker.sighting import Sighting
from cleanplate.nodes.shape.drawing import strokes

MOST_MARKERS = 1000
_TRACK = "markers"


class ReadMarkers(ReadKey):
    def compute(self, ctx: Context) -> Sighting:
        from cleanplate.nodes.mask_tracker.markers.tracker import start

        view = shot.view_of(ctx, ctx.frame)
        discs = []
        for owner, key in enumerate(self.keys):
            centres = points_on_plate(ctx, key, list(key.points), view.bounds)
            discs += [(x, y, (key.radius or 0) * ctx.scale, owner) for x, y in centres]
            discs += [(*spot, owner) for spot in _spots(ctx, key)]
        if len(discs) > MOST_MARKERS:
            raise CleanplateError(f"a frame may key {MOST_MARKERS} markers, not {len(discs)}")
        table = np.array(discs)
        if len(np.unique(table[:, :2], axis=0)) < len(table):
            raise CleanplateError("two markers are keyed at the same point")
        seen = start(view, table[:, :2], table[:, 2])
        return Sighting(state={**seen.state, "owners": table[:, 3].astype(np.int64)})


def _spots(ctx: Context, key: Key) -> list[tuple[float, float, float]]:
    """The centre and radius of each separate spot of a key's mask."""
    import cv2

    if not (mask := drawn_mask(ctx, (key,))):
        return []
    if not mask.region:
        raise CleanplateError(f"{mask.origin} is empty, so there is nothing to track")
    solid = (mask.alpha > mask.alpha.max() / 2).astype(np.uint8)
    outlines, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    circles = [cv2.minEnclosingCircle(outline) for outline in outlines]
    if max(radius for _, radius in circles) > LARGEST_MARKER * ctx.scale:
        raise CleanplateError(
            f"{mask.origin} has a spot of over {LARGEST_MARKER} pixels in radius, a marker's most"
        )
    left, top = mask.region.left + 0.5, mask.region.top + 0.5
    return [(left + x, top + y, radius + 0.5) for (x, y), radius in circles]


class FollowMarkers(Follow):
    def follow(self, step: Step) -> Sighting:
        from cleanplate.nodes.mask_tracker.markers.tracker import follow

        return follow(step)


@dataclass(frozen=True)
class MarkerTracks:
    """The markers that are keyed on one frame are tracked together, through the whole shot."""

    keys: Keys
    cover: bool
    shutter: float

    def passes(self) -> Mapping[str, Pass]:
        passes: dict[str, Pass] = {}
        for keys in by_frame(self.keys).values():
            passes |= track_passes(_TRACK, ReadMarkers(keys=keys), FollowMarkers)
        return passes

    def needs(self, ctx: Context) -> Needs:
        needs: dict[str, Iterable[int]] = {"source": (ctx.frame,)}
        for start, keys in by_frame(self.keys).items():
            needs[pass_name(_TRACK, start, start)] = (start,)
            for frame in (ctx.frame, self._moving_frame(ctx, start)):
                needs[pass_name(_TRACK, start, frame)] = (frame,)
            if start == ctx.frame:
                needs |= mask_needs(ctx, keys)
        return needs

    def mattes(self, ctx: Context) -> dict[str, Matte]:
        plate = ctx.fetch("source")
        window = plate.data_window | plate.display_window
        lines: dict[str, list[np.ndarray]] = {key.object: [np.zeros((0, 5))] for key in self.keys}
        drawn: dict[str, list[Matte]] = {name: [] for name in lines}
        taken: set[str] = set()
        groups = by_frame(self.keys)
        for start in sorted(groups, key=lambda start: abs(start - ctx.frame)):
            if (seen := _fetch(ctx, start, ctx.frame)).ended:
                continue
            found = self._lines(ctx, start, seen)
            owners = _fetch(ctx, start, start).state["owners"]
            for owner, key in enumerate(groups[start]):
                if key.object in taken:
                    continue
                if start == ctx.frame and (mask := drawn_mask(ctx, (key,))):
                    drawn[key.object].append(mask)
                    if not (self.cover or self.shutter or key.points):
                        continue
                lines[key.object].append(found[self._shown(seen) & (owners == owner)])
            # A name has one track, from its nearest key. Markers without a name only add up.
            taken |= {key.object for key in groups[start]} - {""}
        mattes = {}
        for name, parts in lines.items():
            table = np.concatenate(parts)
            discs = strokes(table[:, :2], table[:, 2:4], table[:, 4], window)
            own = Matte(discs.region, discs.alpha, plate.display_window)
            mattes[name] = Matte.union([own, *drawn[name]])
        return mattes

    def _shown(self, seen: Sighting) -> np.ndarray:
        """A sliver at an occluder's edge is too thin to recognise, but its surround is not."""
        surely, perhaps = seen.state["showing"].T
        return np.asarray(perhaps if self.cover else surely)

    def _lines(self, ctx: Context, start: int, seen: Sighting) -> np.ndarray:
        """For each marker: where it is as the shutter opens and as it closes, and its radius."""
        centres, radii = seen.state["centres"], seen.state["radii"]
        moving = _fetch(ctx, start, self._moving_frame(ctx, start))
        sweep = (seen if moving.ended else moving).state["velocities"] * self.shutter / 2
        radii = 1.25 * radii + 1.5 if self.cover else radii
        return np.column_stack([centres - sweep, centres + sweep, radii])

    def _moving_frame(self, ctx: Context, start: int) -> int:
        """A key knows nothing of motion, so its own frame takes a neighbour's."""
        if ctx.frame != start or not self.shutter:
            return ctx.frame
        return start + 1 if start + 1 in ctx.shot else max(start - 1, ctx.shot.start)


def _fetch(ctx: Context, start: int, frame: int) -> Sighting:
    seen: Sighting = ctx.fetch(pass_name(_TRACK, start, frame), frame)
    return seen
