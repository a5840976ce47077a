"""How the nodes that correct a fill with a network see a frame."""

from dataclasses import dataclass

import numpy as np

from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region
from cleanplate.kernels.curve import decode, encode
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.planes import halve, resample
from cleanplate.kernels.proxy import Flags, average_visible
from cleanplate.nodes.analysis.pieces import pieces
from cleanplate.nodes.analysis.proxy import outside
from cleanplate.nodes.lesson import Lesson


@dataclass(frozen=True)
class NetworkView:
    """A region of the file as analysis sees it. Networks work at half that size again."""

    region: Region
    factor: int
    exposure: float

    def picture(self, image: Image, hidden: Flags) -> tuple[Floats, Floats]:
        """The picture on the curve, and 1 where all of a pixel is visible and finite."""
        hidden = hidden | outside(image, self.region)
        means = average_visible(image.linear(self.region), hidden, self.factor)
        return encode(means[:3], self.exposure), (means[3] > 0.999).astype(np.float32)

    def lesson(self, given: Floats, plate: Image, hole: Floats) -> Lesson:
        picture, known = self.picture(plate, np.zeros(self.region.shape, np.bool_))
        truth = halve(np.concatenate([picture, hole[None]]))
        truth[3] *= halve(known[None])[0] > 0.999
        return Lesson(given, truth)

    def corrected(
        self, colour: Floats, region: Region, correction: Floats, share: Floats
    ) -> Floats:
        """Linear (h, w, 3) colour over `region`, plus a share of a correction on the curve."""
        result, step = colour.copy(), 1 / (2 * self.factor)
        for piece in pieces(share > 0, 128):
            part = piece.moved(region.left, region.top).within(region)
            top = (region.top + piece.top - self.region.top + 0.5) * step - 0.5
            left = (region.left + piece.left - self.region.left + 0.5) * step - 0.5
            change = resample(correction, piece.shape, step, top, left) * share[part]
            old = np.ascontiguousarray(colour[part].transpose(2, 0, 1))
            new = decode(encode(old, self.exposure) + change, self.exposure)
            # A correction knows nothing of single pixels, and must not push a dark one below zero.
            np.maximum(new, np.minimum(old, 0), out=new)
            np.copyto(result[part].transpose(2, 0, 1), new, where=change != 0)
        return result
