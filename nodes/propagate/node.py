"""The Propagate node."""

from collections.abc import Mapping
from typing import Literal

from pydantic import Field, field_validator

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.passes import Pass
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.schedule.frames import describe_frames, parse_frames
from cleanplate.engine.values.fill import Fill
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.types import FILL, IMAGE, MESH_FLOW
from cleanplate.nodes.analysis.chain import LINK_PASSES
from cleanplate.nodes.analysis.plate_node import PLATE_INPUTS, PlateNode, Quality, require_in_shot
from cleanplate.nodes.analysis.proxy import fetch_matte
from cleanplate.nodes.propagate.clean_plates import PreparePaint, paint_over
from cleanplate.nodes.propagate.extras import extra_channels
from cleanplate.nodes.propagate.fill import make_fill, widened
from cleanplate.nodes.propagate.keys import KEY_INTERVAL, MakeKeys
from cleanplate.nodes.propagate.needs import propagation_needs
from cleanplate.nodes.propagate.schedule import nearest_allowed
from cleanplate.nodes.propagate.settings import Steering
from cleanplate.nodes.propagate.target import Target, replacement
from cleanplate.nodes.propagate.wires.filling import fill_wires
from cleanplate.nodes.propagate.wires.finding import Wires

_NOTHING_TO_FILL = "the mask is empty or held out on some frames, which are left as they are"


class Propagate(PlateNode):
    """Fills the mask from the frames that show what is behind it, and invents what none does."""

    inputs = {
        **PLATE_INPUTS,
        "flow": Input(MESH_FLOW, "The completed motion."),
        "clean_plates": Input(
            IMAGE, "Painted frames, or RGBA patches, which win over all other sources.", True, True
        ),
    }
    outputs = {"fill": FILL}

    matte_mode: Literal["replace", "mix"] = "replace"
    """`replace` fills every pixel with any matte in full. `mix` blends by the matte's value."""
    feather: float = Field(0, ge=0, le=1000)
    """Pixels over which the fill fades out, outside the mask."""
    channels: tuple[str, ...] = ()
    """Channels or layers to fill besides RGB."""
    quality: Quality = "normal"
    """How many sources are tried, and how carefully each is aligned."""
    reach: int | None = Field(None, ge=0)
    """Take pixels from no more than this many frames away. By default, from the whole shot."""
    source_frames: str | None = None
    """Take pixels only from these frames, such as `1001-1020,1050`."""
    relight: bool = True
    """Match the sources to each frame's exposure, colour and gradients."""
    clean_plate_frames: tuple[int, ...] = ()
    """The frame that each of `clean_plates` was painted on."""
    candidates: bool = False
    """Hand on what the fill was blended from, for a node that improves it."""

    @field_validator("source_frames")
    @classmethod
    def _is_frames(cls, text: str | None) -> str | None:
        try:
            return describe_frames(parse_frames(text)) if text else None
        except CleanplateError as error:
            raise ValueError(str(error)) from None

    @property
    def _steering(self) -> Steering:
        return Steering(**{name: getattr(self, name) for name in Steering.model_fields})

    def passes(self) -> Mapping[str, Pass]:
        paints = {f"paint{n}": PreparePaint(index=n) for n in range(len(self.clean_plate_frames))}
        return {
            **super().passes(),
            **LINK_PASSES,
            **paints,
            "keys": MakeKeys(steering=self._steering),
        }

    def frames_needed(self, ctx: Context) -> Needs:
        self._check_frames(ctx)
        steering = self._steering
        if self.clean_plate_frames:  # Paint is tracked from wherever it is.
            steering = steering.model_copy(update={"reach": None})
        ahead = ctx.frame + KEY_INTERVAL - ctx.shot.start
        return {
            **propagation_needs(ctx, steering, 2 * KEY_INTERVAL),
            "keys": ctx.shot[: (ahead // KEY_INTERVAL + 1) * KEY_INTERVAL],
            **{f"paint{n}": (frame,) for n, frame in enumerate(self.clean_plate_frames)},
        }

    def _check_frames(self, ctx: Context) -> None:
        require_in_shot(ctx, ctx.frame, "frame")
        if (count := ctx.connections("clean_plates")) != len(self.clean_plate_frames):
            raise CleanplateError(
                f"clean_plate_frames needs one frame for each of {count} clean_plates"
            )
        for frame in self.clean_plate_frames:
            require_in_shot(ctx, frame, "a clean plate's frame")
        if self.source_frames:
            require_in_shot(
                ctx,
                nearest_allowed(ctx.shot[len(ctx.shot) // 2], self.source_frames),
                "source frame",
            )

    def is_identity(self, ctx: Context) -> str | None:
        plate: Image = ctx.fetch("source")
        extra_channels(plate, self.channels)
        mask = fetch_matte(ctx, "mask", plate)
        if mask and mask.region:
            return None
        ctx.note(_NOTHING_TO_FILL)
        return "source"

    def render(self, ctx: Context) -> Fill:
        plate: Image = ctx.fetch("source")
        mix = self.matte_mode == "mix"
        if not (hole := replacement(ctx, plate, mix)).region:
            ctx.note(_NOTHING_TO_FILL)
            return Fill.empty(plate)
        wires, broad = Wires.find(ctx, hole, plate), hole
        if wires or self.feather:  # A wire meets its sides exactly, and needs no feather.
            bridged = wires.places if wires else None
            broad = replacement(ctx, plate, mix, self.feather * ctx.scale, bridged)
            hole = Matte.union([hole, broad])
        fill, target = Fill.empty(plate), Target.around(ctx, hole)
        if not wires or self.candidates:
            fill = make_fill(ctx, plate, hole, target, self._steering, self.candidates)
        elif broad.region:
            fill = make_fill(ctx, plate, broad, Target.around(ctx, broad), self._steering, False)
        if wires:
            fill = widened(fill, hole, extra_channels(plate, self.channels))
            fill_wires(ctx, wires, target, self._steering, fill)
        if self.clean_plate_frames:
            paint_over(ctx, fill, target, self.clean_plate_frames, self.relight)
        return fill
