"""Key frames: what no frame shows is invented once, and then carried like any other source."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import Scan
from cleanplate.engine.contract.serialiser import record_serialiser
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.mesh_flow import BACKGROUND, MeshFlow
from cleanplate.engine.values.region import Region
from cleanplate.kernels.arrays import download
from cleanplate.kernels.curve import decode, encode
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.proxy import Flags, Packed, any_in_blocks, clear_at
from cleanplate.nodes.analysis.chain import mesh_to
from cleanplate.nodes.analysis.proxy import Proxy, hidden_pixels, make_proxy
from cleanplate.nodes.propagate.checks import note_transparency
from cleanplate.nodes.propagate.extras import extra_channels, render_extras
from cleanplate.nodes.propagate.layers import Background, Keys, background, usable
from cleanplate.nodes.propagate.needs import propagation_needs
from cleanplate.nodes.propagate.pixels import render_colour
from cleanplate.nodes.propagate.settings import Steering
from cleanplate.nodes.propagate.source import Donor
from cleanplate.nodes.propagate.synthesis import synthesise
from cleanplate.nodes.propagate.target import RING, Target, replacement
from cleanplate.nodes.propagate.walk import Walk
from cleanplate.nodes.propagate.wires.finding import Wires, bridge_unseen

KEY_INTERVAL = 16
_MARGIN = 8
"""Proxy pixels of real picture kept around a key's fill, by which it is lit on other frames."""


@dataclass(frozen=True, eq=False)
class Key:
    """The scan's state. Only the frame on which a key was made holds its pixels."""

    latest: NDArray[np.int64]
    """The frame of the key in force, or nothing."""
    packed: Packed
    exposure: float
    places: NDArray[np.int32]
    """The file y and x of each pixel kept, in the order of rows."""
    values: Floats
    """Linear colour and then the extra channels, for each of those pixels."""

    @classmethod
    def following(cls, previous: Key | None) -> Key:
        latest = previous.latest if previous else np.zeros(0, np.int64)
        return cls(
            latest, np.zeros(0, np.int64), 0.0, np.zeros(0, np.int32), np.zeros(0, np.float32)
        )

    def donor(self, extras: Sequence[str]) -> Donor:
        return Donor(
            int(self.latest[0]), Proxy(self.packed, self.exposure), partial(self._read, extras)
        )

    def _read(self, extras: Sequence[str], region: Region, channels: Sequence[str]) -> Floats:
        # Of the same type as the places, or all of those would be converted on every read.
        first, last = self.places[0].searchsorted(np.array([region.top, region.bottom], np.int32))
        across = self.places[1, first:last]
        inside = first + np.flatnonzero((across >= region.left) & (across < region.right))
        y, x = self.places[:, inside]
        columns = [3 + extras.index(name) for name in channels] or [0, 1, 2]
        pixels = np.zeros((*region.shape, 3), np.float32)
        values = self.values.take(inside, axis=0)[:, columns]
        pixels[y - region.top, x - region.left, : len(columns)] = values
        return pixels


def keys_for(ctx: Context, extras: Sequence[str]) -> Keys:
    """The key in force and, fading in, the next one."""
    state: Key = ctx.fetch("keys")
    latest = state.latest.tolist()
    keys = [(ctx.fetch("keys", frame).donor(extras), 1.0) for frame in latest]
    for frame in range(ctx.frame + 1, min(ctx.frame + KEY_INTERVAL + 1, ctx.shot.stop)):
        if (coming := ctx.fetch("keys", frame)).packed.size:
            start = max(frame - KEY_INTERVAL, *latest, ctx.shot.start - 1)
            share = min(max((ctx.frame - start) / (frame - start), 1e-3), 1)
            return [*((donor, 1 - share) for donor, _ in keys), (coming.donor(extras), share)]
    return keys


class MakeKeys(Scan[Key]):
    """Every few frames, makes a new key if part of the hole has nothing to draw on."""

    version = 4
    serialiser = record_serialiser(Key)

    steering: Steering

    def frames_needed(self, ctx: Context) -> Needs:
        return propagation_needs(ctx, self.steering)

    def compute(self, ctx: Context, previous: Key | None) -> Key:
        flow: MeshFlow = ctx.fetch("flow")
        if not flow.linked[0]:
            previous = None
        due = (ctx.frame - ctx.shot.start) % KEY_INTERVAL == 0 or not all(flow.linked)
        unchanged = Key.following(previous)
        if not due or flow.damaged:
            return unchanged
        plate: Image = ctx.fetch("source")
        if not (hole := replacement(ctx, plate)).region:
            return unchanged
        extras = extra_channels(plate, self.steering.channels)
        keys = [
            (ctx.fetch("keys", frame).donor(extras), 1.0) for frame in unchanged.latest.tolist()
        ]
        note_transparency(ctx, plate, hole, extras)
        if wires := Wires.find(ctx, hole, plate):
            hole = replacement(ctx, plate, without=wires.places)
        if not hole.region:
            return unchanged
        target = Target.around(ctx, hole)
        if _is_covered(ctx, target, self.steering, keys):
            return unchanged
        layer = background(ctx, target, self.steering, keys)
        if not (target.hole * (layer.covered < 0.5)).any():
            return unchanged
        return _make_key(ctx, plate, target, layer, extras) or unchanged


def _is_covered(ctx: Context, target: Target, steering: Steering, keys: Keys) -> bool:
    """A quick look, with no realignment, for the usual case that no key is needed."""
    wanted = target.hole
    for donor, _ in keys:
        if (mesh := mesh_to(ctx, target.crop, target.background, donor.frame)) is not None:
            given = clear_at(donor.packed, mesh, wanted)
            wanted = wanted * (1 - given * usable(ctx, target, steering, donor.frame, mesh))
    walk = Walk(ctx, target, wanted, BACKGROUND, steering)
    for stop in walk:
        walk.satisfy(stop, clear_at(stop.donor.packed, stop.chain.mesh, wanted))
    return not walk.unseen.any()


def _make_key(
    ctx: Context, plate: Image, target: Target, layer: Background, extras: Sequence[str]
) -> Key | None:
    """None if there is nothing to draw on."""
    layout = target.layout
    # What a holdout hides here may be in the hole on other frames, so it is filled too.
    near = any_in_blocks(target.hole > 0, 1, RING - 4)
    filled = replace(target, hole=near * (1 - target.visible))
    reach = max(RING, min(target.crop.shape) // 3)
    region = layout.in_file(target.crop.grown(reach - RING) & layout.bounds) & plate.data_window
    colour = plate.linear(region)
    hidden = hidden_pixels(ctx, plate, region) | ~np.isfinite(colour).all(axis=2)
    wanted = hidden & _pixels_of(near, target, region)
    colour[hidden] = 0
    inner = layout.in_file(target.crop) & region
    index = inner.within(region)
    fill = download(render_colour(layer.blend, filled, inner, wanted[index]))
    np.copyto(colour[index], fill, where=wanted[index][..., None])
    planes = np.empty((3 + len(extras), *region.shape), np.float32)
    planes[:3] = encode(colour, target.exposure).transpose(2, 0, 1)
    if extras:
        more = render_extras(
            layer.blend, filled, plate, extras, inner, hidden[index], wanted[index]
        )
        for plane, name in zip(planes[3:], extras, strict=True):
            plane[...] = plate.channel(name, region)
            plane[hidden | ~np.isfinite(plane)] = 0
            np.copyto(plane[index], more[name], where=wanted[index])
    unknown = wanted & _pixels_of(layer.covered < 0.5, target, region)
    moving = _pixels_of((target.subject > 0.5) & (target.visible > 0), target, region)
    banned = (hidden & ~wanted) | moving
    if (unknown | banned).all():
        return None
    bridge_unseen(planes, unknown, hidden, plate.display_window)
    synthesise(planes, unknown, banned)

    kept = _pixels_of(any_in_blocks(filled.hole > 0, 1, _MARGIN), target, region) & (
        wanted | ~hidden
    )
    planes[:3] = decode(planes[:3], target.exposure)
    window = layout.in_file(layout.bounds)
    missing = np.ones(window.shape, np.bool_)
    missing[region.within(window)] = ~kept
    picture = Image.from_array(planes[:3].transpose(1, 2, 0), data_window=region)
    proxy = make_proxy(picture, missing, layout)
    places = (np.argwhere(kept) + np.array([region.top, region.left])).T.astype(np.int32)
    return Key(np.array([ctx.frame]), proxy.packed, proxy.exposure, places, planes[:, kept].T)


def _pixels_of(flags: Flags, target: Target, region: Region) -> Flags:
    """The file pixels in `region` that flagged pixels of the crop stand for."""
    whole, factor = target.layout.in_file(target.crop), target.layout.factor
    pixels, shared = np.zeros(region.shape, np.bool_), whole & region
    enlarged = download(flags).repeat(factor, 0).repeat(factor, 1)
    pixels[shared.within(region)] = enlarged[shared.within(whole)]
    return pixels
