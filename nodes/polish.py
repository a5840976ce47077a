"""MOVIE's last step: a network corrects the fill."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import Field

from cleanplate.engine.contract.context import Context
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.inference.runner import run
from cleanplate.engine.media.stores import reframed
from cleanplate.engine.values.fill import Candidates, Fill
from cleanplate.engine.values.types import FILL
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.planes import halve
from cleanplate.kernels.proxy import any_in_blocks
from cleanplate.nodes.lesson import LESSON, Lesson
from cleanplate.nodes.network_view import NetworkView
from cleanplate.nodes.shipped_models import POLISHER
from cleanplate.nodes.trained import trained, weights_file


class Polish(Node):
    """Corrects the broad shapes and tones of a fill, and leaves its fine detail as it is."""

    inputs = {"fill": Input(FILL, "From a Propagate node with `candidates` on.")}
    outputs = {"fill": FILL, "lesson": LESSON}
    models = POLISHER

    strength: float = Field(1, ge=0, le=1)
    """How much of the correction is made."""
    weights: Path | None = None
    """A file from `cleanplate train polish`. By default, the shipped one."""

    def weights_read(self) -> Sequence[Path]:
        return [weights_file("polish", self.weights)]

    def render(self, ctx: Context) -> Fill | Lesson | None:
        fill: Fill = ctx.fetch("fill")
        if not fill.region:
            return None if ctx.output == "lesson" else fill
        if (offer := fill.candidates) is None:
            raise CleanplateError("its fill has no candidates; set candidates: true on Propagate")
        view = NetworkView(offer.region, offer.factor, offer.exposure)
        hole = any_in_blocks(reframed(fill.alpha > 0, fill.region, view.region), view.factor)
        given = _given(offer, hole.astype(np.float32))
        if ctx.output == "lesson":
            return view.lesson(given, fill.plate, hole.astype(np.float32))
        correction = run(trained("polish", self.weights), given)
        correction = self.strength * correction[:, : given.shape[1], : given.shape[2]]
        # Full confidence is an artist's paint, which stays as it is.
        free = np.sign(fill.alpha) * np.minimum(1000 * (1 - fill.confidence), 1)
        return replace(fill, colour=view.corrected(fill.colour, fill.region, correction, free))


def _given(offer: Candidates, hole: Floats) -> Floats:
    """Laid out as `Polisher` describes."""
    picture = np.where(offer.visible > 0, offer.plate, offer.pictures[3])
    others = offer.pictures[:3] - picture
    others[:2] *= offer.weights[:2, None] > 0
    weights = np.sqrt(offer.weights.clip(0, 1))  # Poor sources differ only near zero.
    planes = [picture, others.reshape(-1, *hole.shape), weights, np.stack([offer.visible, hole])]
    return halve(np.concatenate(planes))
