"""Writes a model as ONNX, for any height and width.

It uses torch's tracing exporter. The one built on `torch.export` takes ten times as long, and
patches torch for every thread while it works.
"""

import io
import warnings
from collections.abc import Callable, Sequence
from copy import deepcopy
from threading import Lock
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.inference.model import Model, Precision, Shape, blank_inputs

OUTPUT = "result"
_OPSET = 20
_exporting = Lock()


def input_name(index: int) -> str:
    return f"input{index}"


def export(model: Model, shapes: Sequence[Shape], precision: Precision = "float32") -> bytes:
    """Only the axes of `shapes` before y and x count. Inputs and result are always float32."""
    inputs = {input_name(at): x for at, x in enumerate(blank_inputs(model, shapes))}
    free = {name: {x.ndim - 2: "height", x.ndim - 1: "width"} for name, x in inputs.items()}
    file = io.BytesIO()
    with _exporting, warnings.catch_warnings(action="ignore"), torch.no_grad():
        try:
            torch.onnx.export(
                _Traced(model, precision).eval(),
                tuple(inputs.values()),
                file,  # type: ignore[arg-type]
                input_names=list(inputs),
                output_names=[OUTPUT],
                dynamic_axes=free,
                opset_version=_OPSET,
                dynamo=False,
            )
        except RuntimeError as error:
            raise CleanplateError(
                f"the network cannot be exported for TensorRT: {str(error).splitlines()[0]}; "
                "--runtime torch needs no export"
            ) from error
    return _mended(file.getvalue())


class _Traced(nn.Module):
    """TensorRT's networks are strongly typed, so precision is in the casts that are traced."""

    def __init__(self, model: Model, precision: Precision) -> None:
        super().__init__()
        self.model, self.precision = deepcopy(model), getattr(torch, precision)

    def forward(self, *inputs: Tensor) -> Tensor:
        reduced = self.precision != torch.float32
        with torch.autocast("cpu", self.precision, reduced, cache_enabled=False), _Exportable():
            return self.model(*inputs).float()


class _Exportable(TorchFunctionMode):
    """Swaps in equivalents for what the exporter or TensorRT gets wrong."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function in (torch.unflatten, Tensor.unflatten):
            function = _unflatten
        elif function is torch.conv_transpose2d and _in_bfloat16():
            function = _transposed_convolution
        return function(*args, **kwargs or {})


def _unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """The exporter takes the sizes after a real `unflatten` for constants."""
    dim %= input.ndim
    return input.reshape(*input.shape[:dim], *sizes, *input.shape[dim + 1 :])


def _in_bfloat16() -> bool:
    return torch.get_autocast_dtype("cpu") == torch.bfloat16


def _transposed_convolution(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """TensorRT has none in bfloat16."""
    with torch.autocast("cpu", enabled=False):
        return torch.conv_transpose2d(input.float(), *args, **kwargs).to(input.dtype)


def _mended(exported: bytes) -> bytes:
    graph = onnx.load_from_string(exported)
    for node in graph.graph.node:
        # Some casts carry torch's number for bfloat16, which in ONNX is that of complex128.
        if node.op_type == "Cast" and node.attribute[0].i == onnx.TensorProto.COMPLEX128:
            node.attribute[0].i = onnx.TensorProto.BFLOAT16
    mended: bytes = graph.SerializeToString(deterministic=True)
    return mended
