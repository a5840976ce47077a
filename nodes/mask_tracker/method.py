"""What a way of tracking must do, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel, ConfigDict

from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.region import EMPTY, Region
from cleanplate.nodes.mask_tracker.sighting import Sighting

if TYPE_CHECKING:
    from cleanplate.nodes.mask_tracker.view import View


@dataclass(frozen=True, eq=False)
class Clicks:
    """In pixels at the render scale. Points are (n, 2)."""

    box: Region | None
    inside: np.ndarray
    outside: np.ndarray
    prior: Sighting | None = None
    """The track that the clicks correct."""

    def extent(self) -> Region:
        """Around all that is known to be the object's."""
        extent = self.box or (self.prior.extent() if self.prior else EMPTY)
        for x, y in self.inside.astype(int).tolist():
            extent |= Region(x, y, x + 1, y + 1)
        return extent


@dataclass(frozen=True, eq=False)
class Step:
    """From one frame to the next. Frames are counted from the key, in the track's direction."""

    number: int
    view: View
    previous: Sighting
    previous_view: View
    earlier: Callable[[int], Sighting]
    """By number, so 0 gives the key."""
    camera_motion: Callable[[np.ndarray], np.ndarray]
    """Of (n, 2) points on the previous frame."""


class ObjectMethod(BaseModel, ABC):
    """A field of the passes, so that its own fields enter their cache keys."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @abstractmethod
    def from_mask(self, view: View, mask: Matte) -> Sighting: ...

    @abstractmethod
    def from_clicks(self, view: View, clicks: Clicks) -> Sighting: ...

    @abstractmethod
    def follow(self, step: Step) -> Sighting: ...
