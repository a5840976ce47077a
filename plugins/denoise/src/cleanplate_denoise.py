"""A temporal denoiser that follows Cleanplate's mesh flow."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from cleanplate.plugins.kit import (
    IMAGE,
    MESH_FLOW,
    Context,
    Image,
    Input,
    Needs,
    Node,
    aligned,
    hookimpl,
)

CLEANPLATE_API = 1

Floats = NDArray[np.float32]


class TemporalDenoise(Node):
    """Averages each pixel with the same point of the scene in nearby frames.

    What moves against the background is left as it is, so that it does not ghost.
    """

    inputs = {
        "source": Input(IMAGE, "The noisy shot."),
        "flow": Input(MESH_FLOW, "Its motion, from MeshFlowEstimate."),
    }
    outputs = {"image": IMAGE}

    reach: int = Field(2, ge=0, le=16)
    """How many frames on each side to average."""
    tolerance: float = Field(2, gt=0)
    """A patch is left out when it differs by this many times more than is usual in the frame."""

    def frames_needed(self, ctx: Context) -> Needs:
        return dict.fromkeys(self.inputs, self._window(ctx))

    def is_identity(self, ctx: Context) -> str | None:
        return None if self.reach else "source"

    def render(self, ctx: Context) -> Image:
        image: Image = ctx.fetch("source")
        own = image.linear(ctx.region)
        change, weights = np.zeros_like(own), np.ones(ctx.region.shape, np.float32)
        for frame in self._window(ctx):
            if frame != ctx.frame and (other := aligned(ctx, frame)) is not None:
                weight = self._likeness(own, other)
                with np.errstate(invalid="ignore"):
                    change += np.where(weight[..., None] > 0, weight[..., None] * (other - own), 0)
                weights += weight
        changed = (weights > 1).astype(np.float32)
        return image.patched(ctx.region, changed, own + change / weights[..., None])

    def _window(self, ctx: Context) -> range:
        return range(ctx.frame - self.reach, ctx.frame + self.reach + 1)

    def _likeness(self, own: Floats, other: Floats) -> Floats:
        """1 where the frames differ by their noise alone. 0 where either is NaN or inf."""
        import cv2

        with np.errstate(invalid="ignore"):
            # Square roots make the noise about as strong in shadows as in highlights.
            roots = [np.copysign(np.sqrt(np.abs(colour)), colour) for colour in (own, other)]
            squares = np.square(roots[0] - roots[1]).mean(axis=2)
        known = np.isfinite(squares)
        if not known.any():
            return np.zeros(squares.shape, np.float32)
        local = np.sqrt(cv2.GaussianBlur(np.where(known, squares, 0), (5, 5), 1.5))
        usual = np.median(local[known]) + 1e-6
        likeness: Floats = np.clip(2 - 2 * local / (self.tolerance * usual), 0, 1) * known
        return likeness


@hookimpl
def cleanplate_nodes() -> list[type[Node]]:
    return [TemporalDenoise]
