"""How much video memory a network needs, and the tiles that fit."""

import math
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.inference.model import LocalModel, Model, Shape, blank_inputs

SIDES = (1024, 768, 512, 384, 256, 192, 128, 96, 64)
"""Of a tile with its margins. Beyond the first, margins and launches are already a small cost."""
_HEADROOM = 1.5
"""For what the measure cannot see: the workspaces of convolutions, and the allocator's rounding."""


class Budget:
    """A third of the video memory is for networks. What is free at the moment plays no part, so
    another program on the GPU cannot change the tiles."""

    def __init__(self, video_memory: int) -> None:
        self.total, self.allowance = video_memory, video_memory // 3
        self._per_pixel: weakref.WeakKeyDictionary[Model, float] = weakref.WeakKeyDictionary()

    def need(self, model: Model, shapes: Sequence[Shape]) -> int:
        if model not in self._per_pixel:
            self._per_pixel[model] = _HEADROOM * bytes_per_pixel(model, shapes)
        sides = (length + -length % model.size_multiple for length in shapes[0][-2:])
        return math.ceil(self._per_pixel[model] * math.prod(sides))

    def tile(self, model: LocalModel, shape: Shape) -> int:
        """The largest that fits, without its margins."""
        multiple = model.size_multiple
        tile = multiple
        for side in SIDES:
            if (core := (side - 2 * model.margin) // multiple * multiple) > 0:
                tile = core
                if self.need(model, [(*shape[:-2], side, side)]) <= self.allowance:
                    break
        return tile

    def check(self, model: Model, shapes: Sequence[Shape]) -> None:
        if (need := self.need(model, shapes)) > self.allowance:
            raise CleanplateError(
                f"{_network(shapes[0])} needs a video memory budget of {(3 * need >> 20) + 1}M, "
                f"and has {self.total >> 20}M; raise --video-memory, or use --device cpu"
            )

    def exhausted(self, shape: Shape) -> CleanplateError:
        return CleanplateError(
            f"{_network(shape)} ran out of video memory, with a budget of {self.total >> 20}M; "
            "set --video-memory to what the GPU has free, or use --device cpu"
        )


def bytes_per_pixel(model: Model, shapes: Sequence[Shape]) -> float:
    """The most that its tensors hold at once, on a small input in float32."""
    inputs = blank_inputs(model, shapes)
    with torch.inference_mode(), _Peak(inputs) as peak:
        model(*inputs)
    height, width = inputs[0].shape[-2:]
    return peak.most / (height * width)


class _Peak(TorchFunctionMode):
    def __init__(self, inputs: Sequence[torch.Tensor]) -> None:
        super().__init__()
        self.most = 0
        self._alive: weakref.WeakSet[torch.UntypedStorage] = weakref.WeakSet(
            tensor.untyped_storage() for tensor in inputs
        )

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **kwargs or {})
        if isinstance(result, torch.Tensor):
            self._alive.add(result.untyped_storage())
            self.most = max(self.most, sum(storage.nbytes() for storage in self._alive))
        return result


def _network(shape: Shape) -> str:
    return f"the network, on {shape[-1]}x{shape[-2]} pixels,"
