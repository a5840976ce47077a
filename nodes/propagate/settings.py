"""The choices that steer a propagation."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from cleanplate.nodes.analysis.plate_node import Quality


@dataclass(frozen=True)
class Effort:
    density: int
    """Sources lie about 1 / density of their distance apart."""
    steps: tuple[int, ...]
    """Realignment steps at each level, finest first."""
    enough: float
    """One direction's search ends when no more than this share of the hole wants a source."""


EFFORTS: dict[Quality, Effort] = {
    "draft": Effort(2, (1, 1), 0.15),
    "normal": Effort(5, (1, 1, 1), 0.05),
    "best": Effort(12, (2, 2, 2), 0.01),
}


class Steering(BaseModel):
    """`Propagate`'s parameters of the same names."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    quality: Quality
    reach: int | None
    source_frames: str | None
    relight: bool
    channels: tuple[str, ...]

    @property
    def effort(self) -> Effort:
        return EFFORTS[self.quality]
