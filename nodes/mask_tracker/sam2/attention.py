"""SAM 2's attention, on transformers' weights, for any size of picture and quick on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    # At these sizes two plain products take half the time of torch's fused CPU kernel.
    return ((query * query.shape[-1] ** -0.5) @ key.mT).softmax(-1) @ value


class EncoderAttention(nn.Module):
    """Stands in for transformers' own, which also computes weights that it never uses."""

    def __init__(self, original: Any) -> None:
        super().__init__()
        self.original = original

    def forward(self, hidden_states: Tensor, **_: Any) -> Tensor:
        layer = self.original
        query, key, value = layer.qkv(hidden_states).chunk(3, dim=-1)
        if layer.query_stride:
            planes = query.contiguous().permute(0, 3, 1, 2)
            query = nn.functional.max_pool2d(planes, layer.query_stride).permute(0, 2, 3, 1)
        heads = (
            tokens.flatten(1, 2).unflatten(2, (layer.num_attention_heads, -1)).transpose(1, 2)
            for tokens in (query, key, value)
        )
        mixed: Tensor = layer.proj(attend(*heads).transpose(1, 2).reshape(query.shape))
        return mixed


class MemoryAttention:
    """Conditions a picture's tokens on those of earlier ones. All are (count, channels)."""

    def __init__(self, model: Any, grid: int) -> None:
        self._module = model.memory_attention
        quarter = model.config.memory_attention_hidden_size // 4
        rates = model.config.rope_parameters["rope_theta"] ** -(torch.arange(quarter) / quarter)
        places = torch.cartesian_prod(torch.arange(grid), torch.arange(grid)).flip(1)
        angles = (places[..., None] * rates).flatten(1)
        self._turns = torch.polar(torch.ones_like(angles), angles)

    def __call__(self, tokens: Tensor, memory: Tensor, places: Tensor, pointers: int) -> Tensor:
        """The last `pointers` rows of the memory belong to no place in a picture."""
        placed = memory + places
        for layer in self._module.layers:
            own, normal = layer.self_attn, layer.layer_norm1(tokens)
            query, key = self._turned(own.q_proj(normal)), self._turned(own.k_proj(normal))
            tokens = tokens + own.o_proj(attend(query, key, own.v_proj(normal)))

            cross = layer.cross_attn_image
            query = self._turned(cross.q_proj(layer.layer_norm2(tokens)))
            key = cross.k_proj(placed)
            key[:-pointers] = self._turned(key[:-pointers])
            # There is one head, so the narrow memory can be mixed first and widened after.
            tokens = tokens + cross.o_proj(cross.v_proj(attend(query, key, memory)))

            hidden = layer.activation(layer.linear1(layer.layer_norm3(tokens)))
            tokens = tokens + layer.linear2(hidden)
        conditioned: Tensor = self._module.layer_norm(tokens)
        return conditioned

    def _turned(self, tokens: Tensor) -> Tensor:
        """The rotary encoding of position, for the tokens of whole pictures."""
        pairs = torch.view_as_complex(tokens.float().view(-1, *self._turns.shape, 2))
        return torch.view_as_real(pairs * self._turns).view(tokens.shape).to(tokens.dtype)
