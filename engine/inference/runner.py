"""The one model runner."""

from itertools import pairwise, product
from threading import Lock, Thread
from typing import TYPE_CHECKING, Literal, Protocol

import numpy as np

from cleanplate.engine.media.depth import Floats
from cleanplate.engine.values.region import Region
from cleanplate.kernels.threads import share

if TYPE_CHECKING:
    from torch import Tensor

TILE = 192
"""Larger tiles' features go back to the system after each layer, which costs more than margins."""

_setting_threads = Lock()


class Model(Protocol):
    """Takes and gives tensors whose first axis is the batch, and whose last two are y and x."""

    @property
    def size_multiple(self) -> int: ...

    @property
    def padding(self) -> Literal["edge", "constant"]:
        """How inputs are brought up to that multiple: by repeating their edge, or with zeros."""

    @property
    def bfloat16(self) -> bool:
        """Whether its layers may run at that precision, on a CPU that is faster so."""

    def __call__(self, *inputs: "Tensor") -> "Tensor": ...


class LocalModel(Model, Protocol):
    """One whose result is a picture, and hardly depends on what lies beyond `margin` pixels."""

    @property
    def scale(self) -> int: ...

    @property
    def margin(self) -> int: ...


def run(model: Model, *inputs: Floats) -> Floats:
    """The result for one example, padded at its right and bottom.

    torch is held to one thread and a batch of one, since its last bits change with either. The
    host's threads run frames and tiles side by side instead.
    """
    import torch

    _keep_this_thread_serial()
    reduced = model.bfloat16 and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, enabled=reduced):
        result = model(*(torch.from_numpy(_padded(model, planes))[None] for planes in inputs))
    return result[0].numpy()


def _keep_this_thread_serial() -> None:
    """torch keeps a count for each thread, but setting one also sets what new threads start with.

    That default belongs to whoever embeds us, so a throwaway thread puts it back.
    """
    import torch

    with _setting_threads:
        if (default := torch.get_num_threads()) != 1:
            torch.set_num_threads(1)
            restorer = Thread(target=torch.set_num_threads, args=[default])
            restorer.start()
            restorer.join()


def run_tiled(model: LocalModel, planes: Floats, out: Floats, tile: int = TILE) -> None:
    """Fills `out`, which is `model.scale` times the size. Tiles depend only on that size."""
    height, width = planes.shape[-2:]
    whole, scale = Region(0, 0, width, height), model.scale

    def work(core: Region) -> None:
        seen = core.grown(model.margin) & whole
        result = run(model, planes[..., seen.top : seen.bottom, seen.left : seen.right])
        enlarged = _times(core, scale)
        out[(..., *enlarged.within(whole))] = result[(..., *enlarged.within(_times(seen, scale)))]

    rows, columns = (_cuts(length, tile, model.size_multiple) for length in (height, width))
    share(work, [Region(x[0], y[0], x[1], y[1]) for y, x in product(rows, columns)])


def _cuts(length: int, tile: int, multiple: int) -> list[tuple[int, int]]:
    """Spans of about equal length that start on the model's own grid."""
    count = -(-length // tile)
    step = -(-length // (count * multiple)) * multiple
    return list(pairwise([*range(0, length, step), length]))


def _times(region: Region, scale: int) -> Region:
    return Region(
        *(scale * edge for edge in (region.left, region.top, region.right, region.bottom))
    )


def _padded(model: Model, planes: Floats) -> Floats:
    extra = [(0, -length % model.size_multiple) for length in planes.shape[-2:]]
    return np.pad(planes, [(0, 0)] * (planes.ndim - 2) + extra, model.padding)
