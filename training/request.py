"""What `cleanplate train` was asked for. Importing this loads no torch."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cleanplate.api import GraphError
from cleanplate.networks.catalogue import MODELS, PRESETS, shipped

STEPS = {"upscale2": 2500, "upscale4": 6000, "inpaint": 2400, "mesh": 2500, "polish": 4000}
"""A few minutes' work for a CPU."""
ADAPTING_MINUTES = 5


@dataclass(frozen=True)
class Request:
    model: str
    output: Path
    data: Path | None = None
    shot: Path | None = None
    masks: Sequence[Path] = ()
    mask_channel: str | None = None
    colour_space: str | None = None
    preset: str = "compact"
    start: Path | None = None
    steps: int | None = None
    minutes: float | None = None
    batch: int | None = None
    rehearsals: int | None = None
    workers: int = 0
    seed: int = 0
    device: str = "auto"
    threads: int | None = None

    def __post_init__(self) -> None:
        upscaling = self.model.startswith("upscale")
        mistakes = {
            f"the model must be one of {', '.join(MODELS)}": self.model not in MODELS,
            f"the preset must be one of {', '.join(PRESETS)}": self.preset not in PRESETS,
            "give either --data or --shot": (self.data is None) == (self.shot is None),
            "--mask and --colour-space go with --shot": not self.shot
            and (self.masks or self.colour_space),
            "--mask-channel goes with --mask": self.mask_channel and not self.masks,
            "--shot needs --mask, or the model would learn to put back what you remove": self.shot
            and not (self.masks or upscaling),
            "give either --steps or --minutes": self.steps and self.minutes,
            "--steps and --minutes must be above 0": any(
                limit is not None and not 0 < limit < 1e9 for limit in (self.steps, self.minutes)
            ),
            "--workers needs Linux": self.workers and sys.platform != "linux",
            "--rehearsals is for inpaint and polish": self.rehearsals
            and self.model not in ("inpaint", "polish"),
            f"{self.model} has no paper preset": self.preset == "paper"
            and self.model in ("mesh", "polish"),
            "no paper weights are shipped to adapt; give --from": self.preset == "paper"
            and self.shot
            and not self.start,
            "--output must end in .safetensors": self.output.suffix != ".safetensors",
            f"--output would overwrite {self.output}, which training starts from": self.origin
            and self.origin.resolve() == self.output.resolve(),
        }
        for message, made in mistakes.items():
            if made:
                raise GraphError(f"train: {message}")

    @property
    def origin(self) -> Path | None:
        """The weights to start from."""
        return self.start or (shipped(self.model) if self.shot else None)

    @property
    def shots(self) -> int:
        """How many shots a node is rehearsed on. A short run has no time to learn from many."""
        if self.rehearsals:
            return self.rehearsals
        if self.minutes or (self.shot and not self.steps):
            return math.ceil((6 if self.shot else 12) * (self.minutes or ADAPTING_MINUTES))
        return math.ceil((self.steps or STEPS[self.model]) / 20)

    @property
    def folder(self) -> Path:
        """For the checkpoint, the validation pictures and prepared examples."""
        return self.output.with_suffix(".run")
