"""SAM 2's steps, one at a time and with no state, so that the host can keep a track's memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cleanplate.engine.inference.torch_cpu import has_bfloat16, keep_this_thread_serial
from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.mask_tracker.sam2.attention import MemoryAttention, WindowAttention, encode
from cleanplate.nodes.mask_tracker.sam2.checkpoint import load
from cleanplate.nodes.mask_tracker.sam2.parallel import in_parallel

SIDE = 448
"""Of the square that the network sees. The encoder's windows tile it with no padding."""
_GRID = SIDE // 16
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

Halves = NDArray[np.float16]
Features = tuple[Tensor, Tensor, Tensor]
"""Of one picture, at a quarter, an eighth and a sixteenth of its size."""
Click = tuple[float, float, int]
"""x and y from 0 to 1, and a label: 0 outside, 1 inside, 2 and 3 a box's first and last corner."""
NO_CLICK: Click = (0, 0, -1)

_loading = Lock()


@dataclass(frozen=True, eq=False)
class Guess:
    logits: Floats
    """At a quarter of the picture's size."""
    quality: float
    """The network's estimate of its overlap with the truth."""
    present: bool
    pointer: Halves
    """The network's summary of the object."""


class Network:
    def __init__(self, model: Any) -> None:
        self._type = torch.bfloat16 if has_bfloat16() else torch.float32
        backbone = model.vision_encoder.backbone
        for block in backbone.blocks:
            block.attn = WindowAttention(block.attn)

        # Positions are worked out once, before the weights lose precision.
        def sines(module: Any) -> Tensor:
            planes = module.position_encoding((1, 1, _GRID, _GRID), "cpu", torch.float32)
            return _tokens(planes).to(self._type)

        self._picture_places = sines(model.vision_encoder.neck)
        self._memory_places = sines(model.memory_encoder)
        self._patch_places = backbone._get_pos_embed((SIDE // 4, SIDE // 4)).to(self._type)
        centres = (torch.arange(_GRID) + 0.5) / _GRID
        grid = torch.cartesian_prod(centres, centres).flip(1)
        self._decoder_places = _planes(model.shared_image_embedding(grid)).to(self._type)
        for name, part in model.named_children():
            if name != "prompt_encoder":
                part.to(self._type, memory_format=torch.channels_last)
        self._model = model
        self._memory_attention = MemoryAttention(model, _GRID)

    def see(self, picture: Floats) -> Features:
        """`picture` is (SIDE, SIDE, 3), from 0 to 1."""
        encoder, decoder = self._model.vision_encoder, self._model.mask_decoder
        pixels = (torch.from_numpy(picture) - torch.tensor(_MEAN)) / torch.tensor(_DEVIATION)
        hidden = encoder.backbone.patch_embed(pixels[None].permute(0, 3, 1, 2)) + self._patch_places
        stages = []
        for index, block in enumerate(encoder.backbone.blocks):
            hidden = encode(block, hidden)
            if index in encoder.backbone.stage_ends:
                stages.append(hidden.permute(0, 3, 1, 2))
        laterals = list(zip(encoder.neck.convs[::-1], stages, strict=True))
        quarter, eighth, sixteenth, coarsest = in_parallel(lambda pair: pair[0](pair[1]), laterals)
        sixteenth = sixteenth + torch.nn.functional.interpolate(coarsest, scale_factor=2)
        return decoder.conv_s0(quarter), decoder.conv_s1(eighth), sixteenth

    def outline(
        self, features: Features, clicks: Sequence[Click], logits: Floats | None = None
    ) -> list[Guess]:
        """What clicks may mean, given a rough answer or none: one guess, then three others."""
        prompts = self._model.prompt_encoder
        dense = None if logits is None else prompts.mask_embed(torch.from_numpy(logits)[None, None])
        unconditioned = features[2] + self._model.no_memory_embedding.view(1, -1, 1, 1)
        return [
            guess
            for several in (False, True)
            for guess in self._decode(features, unconditioned, clicks, dense, several)
        ]

    def find(
        self,
        features: Features,
        memories: Sequence[tuple[int, Halves]],
        pointers: Sequence[tuple[int, Halves]],
    ) -> list[Guess]:
        """Three guesses. Each memory and pointer comes with its age, which for a key's is 0."""
        model = self._model
        rows = [torch.tensor(memory) for _, memory in memories]
        ages = model.memory_temporal_positional_encoding[:, 0]
        places = [self._memory_places + ages[age - 1] for age, _ in memories]

        rows += [torch.tensor(pointer).view(-1, model.mem_dim) for _, pointer in pointers]
        half = model.hidden_dim // 2
        times = torch.tensor([age for age, _ in pointers]) / 15
        angles = times[:, None] / 10000 ** (2 * (torch.arange(half) // 2) / half)
        waves = torch.cat([angles.sin(), angles.cos()], dim=1).to(self._type)
        stamps = model.temporal_positional_encoding_projection_layer(waves)
        places.append(stamps.repeat_interleave(len(rows[-1]), dim=0))

        conditioned = self._memory_attention(
            _tokens(features[2]) + 0.1 * self._picture_places,
            torch.cat(rows).to(self._type),
            torch.cat(places).to(self._type),
            len(places[-1]),
        )
        return self._decode(features, _planes(conditioned), [NO_CLICK], None, True)

    def remember(self, features: Features, mask: Floats) -> Halves:
        """`mask` is (SIDE, SIDE), from 0 to 1."""
        encoder, config = self._model.memory_encoder, self._model.config
        scaled = mask * config.sigmoid_scale_for_mem_enc + config.sigmoid_bias_for_mem_enc
        shrunk = encoder.mask_downsampler(torch.from_numpy(scaled)[None, None].to(self._type))
        fused = encoder.memory_fuser(encoder.feature_projection(features[2]) + shrunk)
        return _tokens(encoder.projection(fused)).half().numpy()

    def _decode(
        self,
        features: Features,
        embedding: Tensor,
        clicks: Sequence[Click],
        dense: Tensor | None,
        several: bool,
    ) -> list[Guess]:
        model, prompts = self._model, self._model.prompt_encoder
        given = torch.tensor(clicks, dtype=torch.float32)[None, None]
        points = given[..., :2] * prompts.input_image_size - 0.5
        sparse, _ = prompts(points, given[..., 2].int(), None, None)
        if dense is None:
            dense = prompts.no_mask_embed.weight.view(1, -1, 1, 1)
        masks, qualities, tokens, presence = model.mask_decoder(
            image_embeddings=embedding.to(self._type),
            image_positional_embeddings=self._decoder_places,
            sparse_prompt_embeddings=sparse.to(self._type),
            dense_prompt_embeddings=dense.to(self._type),
            multimask_output=several,
            high_resolution_features=list(features[:2]),
        )
        pointers = model.object_pointer_proj(tokens)
        return [
            Guess(mask.float().numpy(), float(quality), float(presence) > 0, pointer.half().numpy())
            for mask, quality, pointer in zip(
                masks[0, 0], qualities[0, 0], pointers[0, 0], strict=True
            )
        ]


def _tokens(planes: Tensor) -> Tensor:
    return planes[0].flatten(1).T.contiguous()


def _planes(tokens: Tensor) -> Tensor:
    return tokens.view(1, _GRID, _GRID, -1).permute(0, 3, 1, 2)


def shared_network(model: str | Path, stamp: object) -> Network:
    """Loaded once, and ready for the calling thread."""
    keep_this_thread_serial()
    with _loading:
        return _network(model, stamp)


@lru_cache(maxsize=1)
def _network(model: str | Path, stamp: object) -> Network:
    return Network(load(model))
