"""Teaches the upscaler to undo a reduction."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cleanplate.kernels.curve import TOE
from cleanplate.networks.vrn.generator import Depth
from cleanplate.networks.vrn.upscaler import Upscaler
from cleanplate.training.adversary import Adversary
from cleanplate.training.course import Answer, Batch, Course, Stage
from cleanplate.training.courses.vrn_stages import DEPTHS, vrn_stages
from cleanplate.training.crops import Crops
from cleanplate.training.library import Library, grain

SIDE = 48
LUMA = 0.3, 0.59, 0.11
ZOOMS = 1, 1.15, 1.4, 1.8
"""Photographs are reduced, to pack their detail."""
GRAINS = 32
RIM = 2
"""Small pixels cut from each side of an example, where the reduction saw the crop's edge."""
FILM_SHARE = {2: 0.5, 4: 0.1}
"""By scale, the share of examples that get grain, and the share reduced in linear light."""
LINEAR, DISPLAY = 2.0, 0.85
"""The powers that turn the curve's values into light, and into something near sRGB."""


class UpscaleCourse(Course):
    network: Upscaler
    batch_size = 4
    on_device = True

    def __init__(self, network: Upscaler, library: Library, adapting: bool, trained: bool) -> None:
        preset = "compact" if network.compact else "paper"
        self.network, self.adapting = network, adapting
        side, rng = (SIDE + 2 * RIM) * network.scale, np.random.default_rng(0)
        self.crops = Crops(library, side, (1,) if adapting else ZOOMS)
        grains = np.stack([grain(rng, side, side, 1) for _ in range(GRAINS)])
        self.grains = torch.from_numpy(grains).permute(0, 3, 1, 2)
        self.stages = vrn_stages(preset, trained)
        self.adversaries = [Adversary(preset)]
        self.rate = 1e-4 if preset == "paper" else 2.5e-3

    def batch(self, rng: np.random.Generator) -> Batch:
        scale = self.network.scale
        large = self.crops.batch(rng, self.batch_size, self.network.bicubic.device)
        if not self.adapting:  # A shot is learnt as it is.
            large = self._varied(rng, large)
        # Cameras average light over a pixel, and most software filters display values.
        if rng.random() < FILM_SHARE[scale]:
            power, small = LINEAR, functional.avg_pool2d(_raised(large, TOE, LINEAR), scale)
        else:
            power, shown = DISPLAY, _raised(large, TOE, DISPLAY)
            small = functional.interpolate(shown, SIDE + 2 * RIM, mode="bicubic", antialias=True)
        small = _raised(small, TOE**power, 1 / power)
        peak = large.amax((1, 2, 3), keepdim=True).clamp(min=1)  # Or highlights rule the loss.
        small, large = small / peak, large / peak
        inner = slice(RIM * scale, -RIM * scale)
        return {"small": small[..., RIM:-RIM, RIM:-RIM], "large": large[..., inner, inner]}

    def _varied(self, rng: np.random.Generator, large: Tensor) -> Tensor:
        if rng.random() < FILM_SHARE[self.network.scale]:
            self.grains = self.grains.to(large.device)
            strengths = large.new_tensor(rng.uniform(0, 0.025, (len(large), 1, 1, 1)))
            large = large + strengths * self.grains[rng.integers(GRAINS, size=len(large))]
        large = large.flip([axis for axis in (2, 3) if rng.random() < 0.5])
        return large.mT if rng.random() < 0.5 else large

    def loss(self, batch: Batch, stage: Stage) -> Tensor:
        depth = DEPTHS[stage.name]
        result, truth = self.network(batch["small"], depth), batch["large"]
        if depth == Depth.ENCODER_DECODER:
            return functional.mse_loss(result, truth)
        if stage.adversarial:
            return functional.l1_loss(result, truth) + self.adversaries[0].penalty(result, truth)
        # Each example's RMS error: it follows PSNR, and no single harsh crop rules the batch.
        error = result - truth
        luma = LUMA[0] * error[:, 0] + LUMA[1] * error[:, 1] + LUMA[2] * error[:, 2]
        squares = 0.85 * luma.square().mean((1, 2)) + 0.15 * error.square().mean((1, 2, 3))
        return torch.sqrt(squares + 1e-5).mean()

    def answer(self, batch: Batch) -> Answer:
        given = functional.interpolate(batch["small"], scale_factor=self.network.scale)
        return Answer(given, self.network(batch["small"]), batch["large"])


def _raised(values: Tensor, toe: float, power: float) -> Tensor:
    return values.abs().add_(toe).log_().mul_(power).exp_().sub_(toe**power).copysign_(values)
