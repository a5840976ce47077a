"""Replacement pixels that have not been composited yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region


@dataclass(frozen=True)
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

    def composite(self) -> Image:
        return self.plate.patched(self.region, self.alpha, self.colour, self.extra)
