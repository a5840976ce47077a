"""Replacement pixels that have not been composited yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region


@dataclass(frozen=True, eq=False)
class Candidates:
    """What a fill was blended from, at the resolution and on the curve of the analysis."""

    region: Region
    """The file pixels that the planes stand for, `factor` of them to an element each way."""
    factor: int
    exposure: float
    pictures: NDArray[np.float32]
    """(4, 3, h, w): the background from earlier frames and from later ones, the subject layer,
    and the fill itself."""
    weights: NDArray[np.float32]
    """(4, h, w), 0..1: the trust in each background, the subject's cover, and the confidence."""
    plate: NDArray[np.float32]
    """(3, h, w): the frame itself, which means something where `visible` is 1."""
    visible: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Fill:
    """The arrays cover `region`, which may be empty, and mean something where `alpha` > 0."""

    plate: Image
    region: Region
    alpha: NDArray[np.float32]
    colour: NDArray[np.float32]
    """Linear RGB, as `Image.linear` gives it."""
    confidence: NDArray[np.float32]
    source_frame: NDArray[np.float32]
    unseen: NDArray[np.float32]
    """The share of each pixel that no frame shows, and that was synthesised."""
    extra: Mapping[str, NDArray[np.float32]] = field(default_factory=dict)
    """Other channels to replace, by name."""
    candidates: Candidates | None = None

    @classmethod
    def empty(cls, plate: Image) -> Fill:
        none = np.zeros((0, 0), np.float32)
        return cls(plate, Region(0, 0, 0, 0), none, np.dstack([none] * 3), none, none, none)

    def composite(self) -> Image:
        return self.plate.patched(self.region, self.alpha, self.colour, self.extra)
