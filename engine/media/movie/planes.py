"""Between a movie's planes and RGB. FFmpeg's own conversion would clip what is brighter than white.

Regions here are in the frame as it is stored.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cleanplate.engine.media.depth import Floats, Samples
from cleanplate.engine.media.movie.container import pyav
from cleanplate.engine.media.movie.tags import FULL_RANGE, Tags, luma_weights
from cleanplate.engine.values.region import Region

Planes = list[Samples]
Steps = tuple[int, int]
"""Pixels to a chroma sample, across and down."""

FULL_CHROMA: Steps = (1, 1)
HALF_CHROMA: Steps = (2, 1)
QUARTER_CHROMA: Steps = (2, 2)
FILTER_REACH = 4

_CHROMA_NAMES = {FULL_CHROMA: "444", HALF_CHROMA: "422", QUARTER_CHROMA: "420"}
_SITINGS = {1: (0, 0.5), 2: (0.5, 0.5), 3: (0, 0), 4: (0.5, 0), 5: (0, 1), 6: (0.5, 1)}
"""Where a chroma sample lies among its pixels."""
_HALVING = {
    0: np.array([0, -1, 0, 9, 16, 9, 0, -1, 0]) / 32,
    0.5: np.array([0, -3, -9, 29, 111, 111, 29, -9, -3]) / 256,
    1: np.array([0, 0, -1, 0, 9, 16, 9, 0, -1]) / 32,
}
"""Cubic filters, by that place."""


@dataclass(frozen=True)
class PixelFormat:
    width: int
    height: int
    bits: int
    steps: Steps
    has_alpha: bool
    is_rgb: bool
    tags: Tags

    @classmethod
    def of(cls, frame: Any) -> PixelFormat:
        """The planar layout that is nearest to a decoded frame's."""
        own = frame.format
        steps = (16 // own.chroma_width(16), 16 // own.chroma_height(16))
        deepest = max(component.bits for component in own.components)
        tags = frame.color_primaries, frame.color_trc, frame.colorspace, frame.color_range
        return cls(
            frame.width,
            frame.height,
            next((bits for bits in (8, 10, 12) if bits >= deepest), 16),
            steps if steps in _CHROMA_NAMES else FULL_CHROMA,
            any(component.is_alpha for component in own.components),
            own.is_rgb or own.has_palette or len(own.components) < 3,
            Tags(*tags, frame.chroma_location),
        )

    @property
    def pixel_format(self) -> str:
        alpha, depth = "a" * self.has_alpha, f"{self.bits}le" * (self.bits > 8)
        if self.is_rgb:
            return f"gbr{alpha}p{depth}"
        return f"yuv{alpha}{_CHROMA_NAMES[self.steps]}p{depth}"

    @property
    def window(self) -> Region:
        return Region(0, 0, self.width, self.height)

    @property
    def matrix(self) -> int:
        return self.tags.matrix_at(self.width, self.height)

    def planes_of(self, frame: Any) -> Planes:
        """Views of a frame of this layout."""
        kind = np.dtype("<u2" if self.bits > 8 else "u1")
        return [
            np.frombuffer(plane, kind).reshape(plane.height, -1)[:, : plane.width]
            for plane in frame.planes
        ]

    def copied_from(self, frame: Any) -> Planes:
        """A frame's samples in this layout, which has the same matrix."""
        if frame.format.name.replace("yuvj", "yuv") != self.pixel_format:
            av = pyav()
            care = av.video.reformatter.Interpolation
            frame = av.video.reformatter.VideoReformatter().reformat(
                frame,
                format=self.pixel_format,
                interpolation=care.BICUBIC | care.ACCURATE_RND,
                src_color_range=frame.color_range,
                dst_color_range=FULL_RANGE if self.is_rgb else self.tags.range,
                threads=1,
            )
        return [plane.copy() for plane in self.planes_of(frame)]

    def to_rgb(self, planes: Planes, region: Region) -> Floats:
        """(h, w, 3) values, and then any alpha."""
        import cv2

        luma, *alpha = (plane[region.within(self.window)] for plane in planes[:1] + planes[3:])
        chroma = [self._enlarged(plane, region) for plane in planes[1:3]]
        rgb = cv2.transform(cv2.merge([luma.astype(np.float32), *chroma]), self._decoding)
        if alpha:
            rgb = np.dstack([rgb, alpha[0] / np.float32(2**self.bits - 1)])
        return np.asarray(rgb, np.float32)

    def from_rgb(self, values: Floats) -> Planes:
        """`values` start on a chroma sample's first pixel."""
        import cv2

        values = np.nan_to_num(values, posinf=2, neginf=0)
        luma, *chroma = cv2.split(cv2.transform(values[..., :3].clip(-2, 2), self._encoding))
        largest = 2**self.bits - 1
        planes = [luma, *map(self._reduced, chroma)]
        if self.has_alpha:
            planes.append(values[..., 3] * largest)
        return [np.rint(plane).clip(0, largest).astype(np.uint16) for plane in planes]

    @cached_property
    def _encoding(self) -> Samples:
        """The 3x4 matrix from RGB to codes."""
        largest, unit = 2**self.bits - 1, 2 ** (self.bits - 8)
        if self.is_rgb:
            return np.asarray(largest * np.eye(3, 4)[[1, 2, 0]])
        luma = np.array(luma_weights(self.matrix))
        blue, red = ((np.eye(3)[c] - luma) / (2 * (1 - luma[c])) for c in (2, 0))
        full = self.tags.range == FULL_RANGE
        black, white, swing = (0, largest, largest) if full else unit * np.array([16, 219, 224])
        rows = [white * luma, swing * blue, swing * red]
        return np.column_stack([rows, [black, 128 * unit, 128 * unit]])

    @cached_property
    def _decoding(self) -> Samples:
        return np.asarray(np.linalg.inv(np.vstack([self._encoding, [0, 0, 0, 1]]))[:3])

    @property
    def _siting(self) -> list[float]:
        places = _SITINGS.get(self.tags.siting, _SITINGS[1])
        return [place * (step - 1) for place, step in zip(places, self.steps, strict=True)]

    def _enlarged(self, plane: Samples, region: Region) -> Samples:
        import cv2

        (across, down), (x, y) = self.steps, self._siting
        left, top = max(region.left // across - 1, 0), max(region.top // down - 1, 0)
        near = plane[top : region.bottom // down + 2, left : region.right // across + 2]
        to_chroma = [
            [1 / across, 0, (region.left - x) / across - left],
            [0, 1 / down, (region.top - y) / down - top],
        ]
        return cv2.warpAffine(
            near.astype(np.float32),
            np.array(to_chroma),
            (region.width, region.height),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )

    def _reduced(self, plane: Samples) -> Samples:
        import cv2

        places = zip(self._siting, self.steps, strict=True)
        across, down = (_HALVING[place] if step > 1 else np.ones(1) for place, step in places)
        smooth = cv2.sepFilter2D(plane, -1, across, down, borderType=cv2.BORDER_REPLICATE)
        return smooth[:: self.steps[1], :: self.steps[0]]
