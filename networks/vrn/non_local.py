"""The non-local block: attention across the positions of one frame (2D) or of several (3D)."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class NonLocal(nn.Module):
    """Positions attend within squares of `window` features, or everywhere if that is None.

    Either way the affinity matrix is never held whole, so memory is linear in the frames.
    Without `bias`, affinities are cosines, and the block scales with its input.
    """

    def __init__(self, channels: int, window: int | None, bias: bool) -> None:
        super().__init__()
        self.window = window
        self.cosine = not bias
        inner = channels // 2
        self.theta = nn.Linear(channels, inner, bias=bias)
        self.phi = nn.Linear(channels, inner, bias=bias)
        self.g = nn.Linear(channels, inner, bias=bias)
        self.out = nn.Linear(inner, channels, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, targets: Tensor, sources: Tensor) -> Tensor:
        """Both are (batch, frames, channels, height, width). The result is shaped as `targets`."""
        batch, frames, channels, height, width = targets.shape
        rows, columns = (self.window, self.window) if self.window else (height, width)
        context = _windows(sources, rows, columns)
        query, key = self.theta(_windows(targets, rows, columns)), self.phi(context)
        if self.cosine:
            query, key = _unit_variance(query), _unit_variance(key)
        if self.window:  # On small windows, plain products are faster than the fused kernel.
            affinity = query @ key.transpose(2, 3) * query.shape[-1] ** -0.5
            found = self.out(affinity.softmax(-1) @ self.g(context))
        else:
            found = self.out(functional.scaled_dot_product_attention(query, key, self.g(context)))
        found = found.reshape(
            batch, height // rows, width // columns, frames, rows, columns, channels
        )
        found = found.permute(0, 3, 1, 4, 2, 5, 6).reshape(batch, frames, height, width, channels)
        result: Tensor = targets + found.permute(0, 1, 4, 2, 3)
        return result


def _windows(features: Tensor, rows: int, columns: int) -> Tensor:
    batch, frames, channels, height, width = features.shape
    cut = features.reshape(batch, frames, channels, height // rows, rows, width // columns, columns)
    return cut.permute(0, 3, 5, 1, 4, 6, 2).reshape(batch, -1, frames * rows * columns, channels)


def _unit_variance(vectors: Tensor) -> Tensor:
    return vectors * torch.rsqrt(vectors.square().mean(-1, keepdim=True) + 1e-10)
