"""The tracks of objects: their passes, and which of them make a frame's matte."""

import math
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import Pass
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.region import Region
from cleanplate.nodes.mask_tracker import shot
from cleanplate.nodes.mask_tracker.keys import Keys, by_object
from cleanplate.nodes.mask_tracker.method import Clicks, ObjectMethod, Step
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


class ReadObjectKey(ReadKey):
    method: ObjectMethod
    corrects: str | None
    """The scan that brings the object to this frame, for points that do not say all."""
    first: bool
    """Only a later key may be empty, to say that the object has gone."""

    def frames_needed(self, ctx: Context) -> Needs:
        incoming = {self.corrects: (ctx.frame,)} if self.corrects else {}
        return {**super().frames_needed(ctx), **incoming}

    def compute(self, ctx: Context) -> Sighting:
        view = shot.view_of(ctx, ctx.frame)
        if mask := drawn_mask(ctx, self.keys):
            if not mask.region & view.bounds:
                if self.first:
                    raise CleanplateError(f"{mask.origin} is empty, so there is nothing to track")
                return Sighting()
            # A faint mask marks the same object as a solid one.
            solid = Matte(mask.region, mask.alpha / mask.alpha.max(), mask.display_window)
            return self.method.from_mask(view, solid)
        key, box = self.keys[0], None
        for corners in filter(None, (one.box for one in self.keys)):
            left, top, right, bottom = (edge * ctx.scale for edge in corners)
            box = Region(math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom))
            if not (box := box & view.bounds):
                raise CleanplateError(f"{key} has a box that is outside the plate")
        inside = points_on_plate(ctx, key, [p for k in self.keys for p in k.points], view.bounds)
        outside = [point for one in self.keys for point in one.not_points]
        prior: Sighting | None = ctx.fetch(self.corrects) if self.corrects else None
        if prior and not prior.extent():
            prior = None
        if not (box or len(inside) or prior):
            return Sighting()
        clicks = Clicks(box, inside, points_on_plate(ctx, key, outside, view.bounds), prior)
        seen = self.method.from_clicks(view, clicks)
        if not (seen.extent() or prior):
            raise CleanplateError(f"{key} outlines nothing; draw a mask for it")
        return seen if seen.extent() else Sighting()


class FollowObject(Follow):
    method: ObjectMethod

    def follow(self, step: Step) -> Sighting:
        return self.method.follow(step)


@dataclass(frozen=True)
class ObjectTracks:
    keys: Keys
    method: ObjectMethod
    cover: bool
    shutter: float

    def passes(self) -> Mapping[str, Pass]:
        passes: dict[str, Pass] = {}
        for name, frames in by_object(self.keys).items():
            for before, frame in zip([None, *frames], frames, strict=False):
                keys, corrects = frames[frame], None
                if before is not None and not any(key.mask or key.box for key in keys):
                    corrects = pass_name(name, before, before + 1)
                start = ReadObjectKey(
                    keys=keys, method=self.method, corrects=corrects, first=before is None
                )
                passes |= track_passes(name, start, FollowObject, method=self.method)
        return passes

    def needs(self, ctx: Context) -> Needs:
        around = range(ctx.frame - 1, ctx.frame + 2) if self.shutter else [ctx.frame]
        needs = {**shot.view_needs(around), "links": (ctx.frame,) * bool(self.shutter)}
        for name, frames in by_object(self.keys).items():
            needs |= mask_needs(ctx, frames.get(ctx.frame, ()))
            for start in _weights(list(frames), ctx.frame):
                needs[pass_name(name, start, ctx.frame)] = (ctx.frame,)
        return needs

    def mattes(self, ctx: Context) -> dict[str, Matte]:
        objects = by_object(self.keys).items()
        return {name: self._matte(ctx, name, frames) for name, frames in objects}

    def _matte(self, ctx: Context, name: str, frames: Mapping[int, Keys]) -> Matte:
        from cleanplate.nodes.mask_tracker import edges, margins

        view = shot.view_of(ctx, ctx.frame)
        tracks = [
            (weight, seen)
            for start, weight in _weights(list(frames), ctx.frame).items()
            if not (seen := ctx.fetch(pass_name(name, start, ctx.frame))).ended
        ]
        tight = drawn_mask(ctx, frames.get(ctx.frame, ())) or edges.refined(view, tracks)
        matte = margins.covering(view, tracks, tight) if self.cover else tight
        if self.shutter:
            frames_beside = [
                ctx.frame + way for way in (-1, 1) if shot.is_linked(ctx, ctx.frame, way)
            ]
            beside = [shot.view_of(ctx, frame) for frame in frames_beside]
            matte = margins.swept(matte, tight, view, beside, self.shutter)
        return matte


def _weights(key_frames: list[int], frame: int) -> dict[int, float]:
    """The nearest key on each side of a frame, and how much its track counts there."""
    after = bisect_left(key_frames, frame)
    if frame in key_frames or after in (0, len(key_frames)):
        return {key_frames[min(after, len(key_frames) - 1)]: 1}
    first, last = key_frames[after - 1 : after + 1]
    share = (frame - first) / (last - first)
    return {first: 1 - share, last: share}
