"""SAM 2's attention, on transformers' weights: for any size of picture, and in parallel parts."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from cleanplate.nodes.mask_tracker.sam2.parallel import in_parallel

_PARTS = 4


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    # At these sizes two plain products take half the time of torch's fused CPU kernel.
    return ((query * query.shape[-1] ** -0.5) @ key.mT).softmax(-1) @ value


class WindowAttention(nn.Module):
    """Stands in for transformers' own, which also computes weights that it never uses."""

    def __init__(self, original: Any) -> None:
        super().__init__()
        self.original = original

    def forward(self, hidden_states: Tensor, **_: Any) -> Tensor:
        query, key, value = self.original.qkv(hidden_states).chunk(3, dim=-1)
        if stride := self.original.query_stride:
            planes = query.contiguous().permute(0, 3, 1, 2)
            query = nn.functional.max_pool2d(planes, stride).permute(0, 2, 3, 1)
        return self.mix(query, key, value)

    def mix(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        heads = (
            torch.unflatten(
                tokens.flatten(1, 2), 2, (self.original.num_attention_heads, -1)
            ).movedim(2, 1)
            for tokens in (query, key, value)
        )
        mixed: Tensor = self.original.proj(attend(*heads).movedim(1, 2).reshape(query.shape))
        return mixed


def encode(block: Any, hidden: Tensor) -> Tensor:
    """One block of the image encoder, whose attention is ours, on (1, side, side, channels)."""
    if not block.window_size:
        bands = hidden.chunk(_PARTS, dim=1)
        projected = in_parallel(
            lambda band: block.attn.original.qkv(block.layer_norm1(band)), bands
        )
        query, key, value = torch.cat(projected, dim=1).chunk(3, dim=-1)

        def finish(pair: tuple[Tensor, Tensor]) -> Tensor:
            mixed = pair[0] + block.attn.mix(pair[1], key, value)
            finished: Tensor = mixed + block.mlp(block.layer_norm2(mixed))
            return finished

        return torch.cat(
            in_parallel(finish, list(zip(bands, query.chunk(_PARTS, 1), strict=True))), 1
        )
    half = -(-hidden.shape[1] // (2 * block.window_size)) * block.window_size
    quarters = [
        part for band in torch.split(hidden, half, 1) for part in torch.split(band, half, 2)
    ]
    done = in_parallel(block, quarters)
    return torch.cat([torch.cat(done[at : at + 2], dim=2) for at in range(0, len(done), 2)], dim=1)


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
        placed, layers = memory + places, list(self._module.layers)

        def recall(layer: Any) -> Tensor:
            key: Tensor = layer.cross_attn_image.k_proj(placed)
            key[:-pointers] = _turned(key[:-pointers], self._turns)
            return key

        for layer, recalled in zip(layers, in_parallel(recall, layers), strict=True):
            normal = layer.layer_norm1(tokens)
            key = _turned(layer.self_attn.k_proj(normal), self._turns)
            work = partial(
                _condition, layer, (key, layer.self_attn.v_proj(normal)), (recalled, memory)
            )
            parts = zip(
                *(whole.chunk(_PARTS) for whole in (tokens, normal, self._turns)), strict=True
            )
            tokens = torch.cat(in_parallel(work, list(parts)))
        conditioned: Tensor = self._module.layer_norm(tokens)
        return conditioned


def _condition(
    layer: Any, own: tuple[Tensor, Tensor], earlier: tuple[Tensor, Tensor], part: tuple[Tensor, ...]
) -> Tensor:
    """One layer for some of the tokens, given the keys and values of all, and of the memory."""
    tokens, normal, turns = part
    query = _turned(layer.self_attn.q_proj(normal), turns)
    tokens = tokens + layer.self_attn.o_proj(attend(query, *own))
    cross = layer.cross_attn_image
    query = _turned(cross.q_proj(layer.layer_norm2(tokens)), turns)
    # There is one head, so the narrow memory can be mixed first and widened after.
    tokens = tokens + cross.o_proj(cross.v_proj(attend(query, *earlier)))
    out: Tensor = tokens + layer.linear2(layer.activation(layer.linear1(layer.layer_norm3(tokens))))
    return out


def _turned(tokens: Tensor, turns: Tensor) -> Tensor:
    """The rotary encoding of position. The turns repeat for each picture."""
    pairs = torch.view_as_complex(tokens.float().view(-1, *turns.shape, 2))
    return torch.view_as_real(pairs * turns).view(tokens.shape).to(tokens.dtype)
