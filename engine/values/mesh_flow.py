"""Motion between a frame and its two neighbours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cleanplate.engine.values.region import Region

BACKWARD, FORWARD = range(2)
BACKGROUND, SUBJECT = range(2)


@dataclass(frozen=True)
class Layout:
    """Where a shot's proxies lie: their corner in the file, and how much smaller they are."""

    left: int
    top: int
    width: int
    height: int
    factor: int

    @property
    def bounds(self) -> Region:
        """In the proxy's own pixels."""
        return Region(0, 0, self.width, self.height)

    def in_file(self, region: Region) -> Region:
        """The file pixels that a region of the proxy stands for."""
        return Region(
            self.left + region.left * self.factor,
            self.top + region.top * self.factor,
            self.left + region.right * self.factor,
            self.top + region.bottom * self.factor,
        )

    def in_proxy(self, region: Region) -> Region:
        """The proxy pixels that a region of the file touches."""
        return self.bounds & Region(
            (region.left - self.left) // self.factor,
            (region.top - self.top) // self.factor,
            -((self.left - region.right) // self.factor),
            -((self.top - region.bottom) // self.factor),
        )


@dataclass(frozen=True, eq=False)
class MeshFlow:
    """Meshes are as `cleanplate.kernels.mesh` describes them, in the pixels of `layout`."""

    layout: Layout
    meshes: NDArray[np.float32]
    """Indexed by BACKWARD or FORWARD, then by layer: BACKGROUND, or SUBJECT for all that moves
    otherwise. Zero towards a neighbour that is not linked."""
    confidence: NDArray[np.float32]
    """0..1 for each vertex, indexed as `meshes` is. 0 where the motion was not seen."""
    subject: NDArray[np.float32]
    """How likely each pixel is to follow the subject layer, at half the proxy's resolution."""
    linked: tuple[bool, bool]
    """By direction: false at a cut and at the ends of the shot."""
    damaged: bool = False
    """The frame is unlike both neighbours, which are alike. Motion passes through it."""
