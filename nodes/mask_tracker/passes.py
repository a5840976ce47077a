"""A track as analysis passes: one for a key, and a scan each way from it."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import Pass, PerFrame, Scan
from cleanplate.engine.errors import GraphError
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.region import Region
from cleanplate.nodes.mask_tracker import shot
from cleanplate.nodes.mask_tracker.keys import Key, Keys, Point
from cleanplate.nodes.mask_tracker.method import Step
from cleanplate.nodes.mask_tracker.sighting import SIGHTING, Sighting


def pass_name(track: str, key_frame: int, frame: int) -> str:
    """Of the pass that has a key's result for a frame."""
    word = "key" if frame == key_frame else "after" if frame > key_frame else "before"
    return f"{track} {word} {key_frame}".lstrip()


class ReadKey(PerFrame[Sighting]):
    """Fetched on the keys' frame only."""

    serialiser = SIGHTING

    keys: Keys

    def frames_needed(self, ctx: Context) -> Needs:
        return {**shot.view_needs([ctx.frame]), **mask_needs(ctx, self.keys)}


class Follow(Scan[Sighting]):
    """It runs to the end of the shot, but only as far as it is asked: later keys leave it valid."""

    serialiser = SIGHTING

    track: str
    key_frame: int
    direction: int

    @abstractmethod
    def follow(self, step: Step) -> Sighting: ...

    def order(self, shot: range) -> range:
        end = shot.stop if self.direction > 0 else shot.start - 1
        return range(self.key_frame + self.direction, end, self.direction)

    def frames_needed(self, ctx: Context) -> Needs:
        behind = [ctx.frame - steps * self.direction for steps in range(1, self._reach(ctx) + 1)]
        return {
            **shot.view_needs([ctx.frame, *behind]),
            "layers": behind,
            "links": behind[:1],
            "layout": (ctx.frame,),
            pass_name(self.track, self.key_frame, self.key_frame): (self.key_frame,),
        }

    def compute(self, ctx: Context, previous: Sighting | None) -> Sighting:
        def earlier(number: int) -> Sighting:
            frame = self.key_frame + number * self.direction
            seen: Sighting = ctx.fetch(pass_name(self.track, self.key_frame, frame), frame)
            return seen

        previous, last = previous or earlier(0), ctx.frame - self.direction
        if previous.ended:
            return Sighting()
        if not shot.is_linked(ctx, last, self.direction):
            cut = max(last, ctx.frame)
            ctx.note(f"a track stops at the cut before frame {cut}; set cuts if there is none")
            return Sighting()
        number = abs(ctx.frame - self.key_frame)
        if self._reach(ctx) > 1 and shot.is_damaged(ctx, last):
            previous, last = earlier(number - 2), last - self.direction
        view, previous_view = shot.view_of(ctx, ctx.frame), shot.view_of(ctx, last)
        camera = partial(shot.camera_motion, ctx, start=last, end=ctx.frame)
        return self.follow(Step(number, view, previous, previous_view, earlier, camera))

    def _reach(self, ctx: Context) -> int:
        """A step starts two frames back if the one between is damaged."""
        return min(abs(ctx.frame - self.key_frame), 2)


def track_passes(track: str, key: ReadKey, scan: type[Follow], **fields: Any) -> Mapping[str, Pass]:
    frame = key.keys[0].frame
    scans = {
        pass_name(track, frame, frame + direction): scan(
            track=track, key_frame=frame, direction=direction, **fields
        )
        for direction in (-1, 1)
    }
    return {pass_name(track, frame, frame): key, **scans}


def mask_needs(ctx: Context, keys: Keys) -> Needs:
    return {f"masks.{key.mask - 1}": (ctx.frame,) for key in keys if key.mask}


def drawn_mask(ctx: Context, keys: Keys) -> Matte | None:
    """The union of the keys' masks, which must be needed, as must the plate."""
    if not (masks := [ctx.fetch(name) for name in mask_needs(ctx, keys)]):
        return None
    plate, mask = ctx.fetch("source"), Matte.union(masks)
    mask.check_size(plate.display_window, plate.origin)
    return mask


def points_on_plate(ctx: Context, key: Key, points: list[Point], bounds: Region) -> np.ndarray:
    """(n, 2), at the render scale."""
    for x, y in points:
        if not (
            bounds.left <= x * ctx.scale <= bounds.right
            and bounds.top <= y * ctx.scale <= bounds.bottom
        ):
            raise GraphError(f"{key} has the point {x:g},{y:g}, which is outside the plate")
    return np.asarray(np.reshape(points, (-1, 2)) * ctx.scale, float)
