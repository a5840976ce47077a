"""From keys on a few frames to a matte for the whole shot."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.passes import Pass
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.roto import picture_of
from cleanplate.engine.values.types import IMAGE, MATTE
from cleanplate.nodes.mask_tracker.keys import Key, check_marker_keys, check_object_keys
from cleanplate.nodes.mask_tracker.markers.tracks import MarkerTracks
from cleanplate.nodes.mask_tracker.methods import Flow, Sam2
from cleanplate.nodes.mask_tracker.objects import ObjectTracks
from cleanplate.nodes.mask_tracker.sam2.checkpoint import (
    DEFAULT_MODEL,
    model_files,
    require_transformers,
)
from cleanplate.nodes.mask_tracker.shot import shot_passes


class MaskTracker(Node):
    """Tracks objects or markers both ways from their keys, as far as the nearest cuts.

    `matte` is all of them together. `image` has that as its alpha, and the objects' own channels.
    `grey` has it as its only colour, for formats other than EXR.
    """

    inputs = {
        "source": Input(IMAGE, "The plate."),
        "masks": Input(MATTE, "The keys' masks.", optional=True, repeated=True),
    }
    outputs = {"matte": MATTE, "image": IMAGE, "grey": IMAGE}

    keys: tuple[Key, ...] = Field(min_length=1, max_length=2000)
    """Each has a `frame`, perhaps an `object` name, and either `mask`, the number of one of
    `masks` from 1, or any of `box`, `points` and `not_points`. Markers are `points` and a
    `radius`."""
    method: Literal["sam2", "flow", "points"] = "sam2"
    """`sam2` is the most accurate, `flow` needs no download, and `points` is for markers."""
    model: str = DEFAULT_MODEL
    """For `sam2`: the model's name on the Hugging Face hub."""
    model_folder: Path | None = None
    """For `sam2`: a folder with config.json and model.safetensors, in place of `model`."""
    cuts: tuple[int, ...] | None = None
    """The first frame after each cut, in place of detection. An empty list means no cuts."""
    cover: bool = False
    """Cover the object rather than fit it, as a removal needs: take in what is doubtful, and a
    margin for the track's error."""
    shutter: float = Field(0, ge=0, le=4)
    """Cover the blur of this many frames of motion. A 180 degree shutter is 0.5."""
    grow: float = Field(0, ge=0, le=1000)
    """Pixels to move each object's edge outward by."""
    separate: bool = False
    """Give each named object the channel `matte.NAME` in `image`."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        (check_marker_keys if self.method == "points" else check_object_keys)(self.keys)
        if self.method != "sam2" and (self.model_folder or self.model != DEFAULT_MODEL):
            raise ValueError(f"the method {self.method} takes no model")
        if self.separate and not all(key.object for key in self.keys):
            raise ValueError("separate channels need a name for every key's object")
        return self

    def time_domain(self, inputs: Sequence[range | None]) -> range | None:
        shot, *masks = inputs
        if shot is None:
            raise CleanplateError("its source is one picture, and tracking needs a sequence")
        span = f"the shot, {shot[0]}-{shot[-1]}"
        for key in self.keys:
            if key.frame not in shot:
                raise CleanplateError(f"{key} is outside {span}")
            if key.mask and key.mask > len(masks):
                raise CleanplateError(f"{key} uses mask {key.mask}, of {len(masks)} connected")
        if outside := [cut for cut in self.cuts or () if cut not in shot]:
            raise CleanplateError(f"a cut at frame {outside[0]} is outside {span}")
        if self.method == "sam2":
            require_transformers()
        return shot

    def passes(self) -> Mapping[str, Pass]:
        return {**shot_passes(self.cuts), **self._tracks().passes()}

    def weights_read(self) -> Sequence[Path]:
        return model_files(self.model_folder or self.model) if self.method == "sam2" else ()

    def frames_needed(self, ctx: Context) -> Needs:
        return self._tracks().needs(ctx)

    def render(self, ctx: Context) -> Matte | Image:
        radius = max(self.grow * ctx.scale, 1) if self.grow else 0
        mattes = {name: one.grown(radius) for name, one in self._tracks().mattes(ctx).items()}
        joined = Matte.union(list(mattes.values()))
        if ctx.output == "matte":
            return joined
        channels = {"Y" if ctx.output == "grey" else "A": joined}
        if self.separate:
            channels |= {f"matte.{name}": matte for name, matte in mattes.items()}
        return picture_of(channels, ctx.fetch("source"))

    def _tracks(self) -> ObjectTracks | MarkerTracks:
        keys = self.keys
        if self.method == "points":
            return MarkerTracks(keys, self.cover, self.shutter)
        if self.method == "flow":
            return ObjectTracks(keys, Flow(), self.cover, self.shutter)
        method = Sam2.in_folder(self.model_folder) if self.model_folder else Sam2(model=self.model)
        return ObjectTracks(keys, method, self.cover, self.shutter)
