"""What the runner asks of a network."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Protocol, runtime_checkable

import numpy as np

from cleanplate.engine.media.depth import Floats

if TYPE_CHECKING:
    from torch import Tensor

Shape = tuple[int, ...]
Precision = Literal["float32", "float16", "bfloat16"]


class Model(Protocol):
    """Takes and gives float32 tensors whose first axis is the batch, and last two are y and x.

    Its inputs are of one height and width. For TensorRT, the steps that it takes must not depend
    on those, nor on any value. One whose features cannot overflow a half may also set
    `allows_float16`.
    """

    @property
    def size_multiple(self) -> int: ...

    @property
    def padding(self) -> Literal["edge", "constant"]:
        """How inputs are brought up to that multiple: by repeating their edge, or with zeros."""

    @property
    def allows_bfloat16(self) -> bool:
        """Whether its layers may run at that precision, on a device that is faster so."""

    def __call__(self, *inputs: Tensor) -> Tensor: ...


@runtime_checkable
class LocalModel(Model, Protocol):
    """One whose result is a picture, and hardly depends on what lies beyond `margin` pixels."""

    @property
    def scale(self) -> int: ...

    @property
    def margin(self) -> int: ...


def gpu_precision(model: Model, gpu_capability: int) -> Precision:
    """Of its convolutions and matrix products. What lies round them stays float32."""
    if getattr(model, "allows_float16", False):
        return "float16"
    return "bfloat16" if model.allows_bfloat16 and gpu_capability >= 80 else "float32"


def padded(model: Model, planes: Floats) -> Floats:
    extra = [(0, -length % model.size_multiple) for length in planes.shape[-2:]]
    return np.pad(planes, [(0, 0)] * (planes.ndim - 2) + extra, model.padding)


def blank_inputs(model: Model, shapes: Sequence[Shape]) -> list[Tensor]:
    """Small ones with the other axes of `shapes`, on which to trace or measure the model."""
    import torch

    step = -(-16 // model.size_multiple) * model.size_multiple
    return [torch.zeros(1, *shape[:-2], 2 * step, 3 * step) for shape in shapes]
