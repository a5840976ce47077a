"""What the review page is told about one frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cleanplate.api import Image, Region
from cleanplate.review.packing import Floats, on_curve, pack_colour, pack_plane

_FARTHEST_SOURCE = 32767


@dataclass(frozen=True)
class Origin:
    """The planes that the Provenance node writes."""

    filled: Floats
    confidence: Floats
    synthesised: Floats
    source_frame: Floats

    @classmethod
    def of(cls, image: Image, region: Region) -> Origin:
        *shares, source_frame = (
            np.nan_to_num(image.channel(f"provenance.{name}", region))
            for name in ("filled", "confidence", "synthesised", "source_frame")
        )
        filled, confidence, synthesised = (share.clip(0, 1) for share in shares)
        return cls(filled, confidence, synthesised, source_frame)


class ReviewedFrame:
    """Its arrays cover the display window, and `box` bounds all that is not the plain plate."""

    def __init__(
        self, frame: int, before: Image, after: Image, matte: Floats | None, origin: Image | None
    ) -> None:
        self.frame = frame
        self.window = before.display_window
        self.rate = before.parts[0].frame_rate
        self.before, self.after = (
            image.colour_space.as_rec709(image.linear(image.display_window))
            for image in (before, after)
        )
        # Bits are compared, so that a NaN that was kept is no change.
        differs = self.before.view(np.uint32) != self.after.view(np.uint32)
        self.changed = differs[..., 0] | differs[..., 1] | differs[..., 2]
        self.matte = matte
        marked = self.changed if matte is None else self.changed | (matte > 0)
        if origin:
            marked = marked | (origin.channel("provenance.filled", origin.display_window) > 0)
        self.box = Region.around(marked) or Region(0, 0, 1, 1)
        self.origin = None
        if origin:
            corner = origin.display_window
            self.origin = Origin.of(origin, self.box.moved(corner.left, corner.top))

    def summary(self) -> dict[str, Any]:
        """Areas are in pixels. `doubt` is the area that a clean plate would put right."""
        summary: dict[str, Any] = {
            "rate": self.rate and float(self.rate),
            "changed": int(np.count_nonzero(self.changed)),
        }
        if self.matte is not None:
            summary["outside"] = int(np.count_nonzero(self.changed & (self.matte == 0)))
        if origin := self.origin:
            doubt = np.maximum(1 - origin.confidence, origin.synthesised)
            summary["doubt"] = round(float((origin.filled * doubt).sum()), 1)
            if area := float(origin.filled.sum()):
                for name in ("confidence", "synthesised"):
                    total = float((origin.filled * getattr(origin, name)).sum())
                    summary[name] = round(total / area, 4)
        return summary

    def pictures(self) -> dict[str, Any]:
        inside = self.box.within(Region(0, 0, self.window.width, self.window.height))
        before, after = on_curve(self.before), on_curve(self.after[inside])
        step = np.abs(after - before[inside])
        largest = np.maximum(np.maximum(step[..., 0], step[..., 1]), step[..., 2])
        # Exact, and never 0 for a pixel that changed at all.
        planes = {"difference": np.ceil(255 * np.sqrt(largest)).clip(self.changed[inside], 255)}
        if self.matte is not None:
            planes["matte"] = np.ceil(255 * self.matte[inside])
        if origin := self.origin:
            for name in ("filled", "confidence", "synthesised"):
                planes[name] = np.rint(255 * getattr(origin, name))
            away = np.rint(origin.source_frame - self.frame).clip(
                -_FARTHEST_SOURCE, _FARTHEST_SOURCE
            )
            planes["awayHigh"], planes["awayLow"] = np.divmod(away + _FARTHEST_SOURCE, 256)
        return {
            "window": _sides(self.window),
            "box": _sides(self.box),
            "before": pack_colour(before),
            "after": pack_colour(after),
            "planes": {name: pack_plane(plane) for name, plane in planes.items()},
        }


def _sides(region: Region) -> dict[str, int]:
    return {side: getattr(region, side) for side in ("left", "top", "width", "height")}
