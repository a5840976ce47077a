"""The mesh flow completion module: motion under the hole, from a window of meshes."""

import torch
from torch import Tensor, nn

from cleanplate.networks.layers import Chain
from cleanplate.networks.movie.estimator import Estimator
from cleanplate.networks.movie.warping import spread

REFERENCES = 2
"""The most meshes on each side of the one that is completed."""


class Completer(nn.Module):
    """Corrects a smooth interpolation, wherever a vertex is not trusted."""

    references = REFERENCES
    size_multiple = 8
    padding = "constant"
    allows_bfloat16 = False

    def __init__(self) -> None:
        super().__init__()
        # fmt: off
        self.correct = Chain(3 * (2 * REFERENCES + 1), [
            ("same", 32), ("down", 48), ("same", 48), ("down", 48), ("same", 48), ("same", 48),
            ("up", 48), ("same", 48), ("up", 32), ("same", 32), ("same", 2),
        ]).silence()
        # fmt: on

    def forward(self, window: Tensor) -> Tensor:
        """The window is (batch, meshes, 3, rows, columns): x, y and trust, which is 0 to 1."""
        trust = window[:, :, 2:]
        filled = spread(window[:, :, :2].flatten(0, 1), trust.flatten(0, 1), 3)
        filled = torch.unflatten(filled, 0, window.shape[:2])
        own, own_trust = filled[:, REFERENCES], trust[:, REFERENCES]
        # Each frame's camera shake is its own, so only the shape of its motion carries over.
        shared = trust * own_trust[:, None]
        shake = ((filled - own[:, None]) * shared).sum((3, 4), keepdim=True)
        shake = shake / (shared.sum((3, 4), keepdim=True) + 1e-3)
        others = (filled - shake - own[:, None]) * trust
        shape = own - own.mean((2, 3), keepdim=True)
        parts = [others[:, :REFERENCES], shape[:, None], others[:, REFERENCES + 1 :]]
        given = torch.cat([torch.cat(parts, 1) / 2, trust], 2).flatten(1, 2)
        correction: Tensor = self.correct(given.contiguous(memory_format=torch.channels_last), [])
        return own.add(2 * (1 - own_trust) * correction)


class MeshNetworks(nn.Module):
    """The two modules are trained together, and share a weights file."""

    def __init__(self) -> None:
        super().__init__()
        self.estimator = Estimator()
        self.completer = Completer()
