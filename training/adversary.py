"""A critic in training: the original WGAN, with RMSProp and clipped weights."""

import torch
from torch import Tensor

from cleanplate.networks.critic import Critic
from cleanplate.training.processes import average_gradients

CLIP = 0.01
WEIGHT = 1e-3


class Adversary:
    def __init__(self, preset: str) -> None:
        self.critic = Critic(preset)
        self.optimiser = torch.optim.RMSprop(self.critic.parameters(), lr=1e-4)

    def penalty(self, fake: Tensor, real: Tensor) -> Tensor:
        """Takes one step of the critic, and gives the generator's adversarial term."""
        self.critic.requires_grad_(True)
        # Autocast would keep its copies of the weights from before the step.
        with torch.autocast(fake.device.type, enabled=False):
            self._advantage(fake.detach(), real).backward()  # type: ignore[no-untyped-call]
            average_gradients(self.critic.parameters())
            self.optimiser.step()
            self.optimiser.zero_grad()
            for weight in self.critic.requires_grad_(False).parameters():
                weight.clamp_(-CLIP, CLIP)
            return -WEIGHT * self._advantage(fake, real)

    def _advantage(self, fake: Tensor, real: Tensor) -> Tensor:
        """One batch holds both, or batch normalisation would hide how they differ."""
        scores: Tensor = self.critic(torch.cat([fake.float(), real.float()]))
        return scores[: len(fake)].mean() - scores[len(fake) :].mean()
