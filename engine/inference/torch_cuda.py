"""Runs a network on a GPU through torch, on CuPy's arrays and stream."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary, finalize

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils.dlpack import from_dlpack

from cleanplate.engine.errors import WorkerError
from cleanplate.engine.inference.model import Model, gpu_precision
from cleanplate.engine.inference.runtimes import capability
from cleanplate.engine.media.depth import Floats

if TYPE_CHECKING:
    from cleanplate.kernels.targets.gpu import Gpu


class TorchCuda:
    def __init__(self, gpu: Gpu, allowance: int) -> None:
        if not torch.cuda.is_available():
            raise WorkerError(
                f"torch {torch.__version__} cannot use the GPU; install a build for this driver's "
                "CUDA or the extra tensorrt, or use --device cpu"
            )
        self._device = torch.device("cuda", gpu.index)
        self._stream = torch.cuda.ExternalStream(gpu.stream.ptr, self._device)  # type: ignore[no-untyped-call]
        self._capability = capability(gpu.index)
        self._most_reserved = torch.cuda.memory_reserved(self._device) + allowance
        self._copies: WeakKeyDictionary[Model, Model] = WeakKeyDictionary()
        # torch keeps freed blocks for the stream that used them, and this one ends with the render.
        finalize(self, _release, self._copies).atexit = False

    def run(self, model: Model, inputs: Sequence[Floats]) -> Floats:
        import cupy

        precision = getattr(torch, gpu_precision(model, self._capability))
        with torch.cuda.stream(self._stream):
            try:
                there = self._on_gpu(model)
                tensors = [from_dlpack(planes)[None] for planes in inputs]
                with (
                    torch.inference_mode(),
                    torch.autocast("cuda", precision, enabled=precision != torch.float32),
                    ExactConvolutions(),
                ):
                    result = there(*tensors)
            except torch.OutOfMemoryError as error:
                raise MemoryError from error
            finally:
                # Crops of changing sizes leave blocks behind that fit nothing, and that CuPy needs.
                if torch.cuda.memory_reserved(self._device) > self._most_reserved:
                    torch.cuda.empty_cache()
            found: Floats = cupy.from_dlpack(result[0])
        return found

    def _on_gpu(self, model: Model) -> Model:
        """A copy, since other renders share the model."""
        if not isinstance(model, nn.Module):
            return model
        if model not in self._copies:
            self._copies[model] = deepcopy(model).to(self._device)
        return self._copies[model]


class ExactConvolutions(TorchFunctionMode):
    """Holds cuDNN to float32 and to algorithms that repeat, on this thread alone.

    By default it rounds to TF32, which has the 10 bits of a half. `torch.backends.cudnn` would
    turn that off for the whole program that embeds us.
    """

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is torch.conv2d:
            function = _convolution
        elif function is torch.conv_transpose2d:
            function = _transposed
        return function(*args, **kwargs or {})


def _convolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Tensor:
    if isinstance(padding, str):  # The explicit call has no "same" or "valid".
        return torch.conv2d(input, weight, bias, stride, padding, dilation, groups)
    return _explicit(input, weight, bias, False, groups, stride, padding, dilation, 0)


def _transposed(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    groups: int = 1,
    dilation: Any = 1,
) -> Tensor:
    return _explicit(input, weight, bias, True, groups, stride, padding, dilation, output_padding)


def _explicit(
    input: Tensor, weight: Tensor, bias: Tensor | None, transposed: bool, groups: int, *sizes: Any
) -> Tensor:
    stride, padding, dilation, extra = ((n, n) if isinstance(n, int) else n for n in sizes)
    return torch._convolution(
        *(input, weight, bias, stride, padding, dilation, transposed, extra, groups),
        benchmark=False,
        deterministic=True,
        cudnn_enabled=True,
        allow_tf32=False,
    )


def _release(copies: WeakKeyDictionary[Model, Model]) -> None:
    copies.clear()
    torch.cuda.empty_cache()
