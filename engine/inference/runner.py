"""The one model runner. It uses the device and the runtime of the calling thread."""

from itertools import pairwise, product

from cleanplate.engine.inference.gpu import networks_on_gpu
from cleanplate.engine.inference.model import LocalModel, Model, padded
from cleanplate.engine.media.depth import Floats
from cleanplate.engine.values.region import Region
from cleanplate.kernels import arrays
from cleanplate.kernels.threads import share

__all__ = ["LocalModel", "Model", "run", "run_tiled"]

TILE = 192
"""On the CPU. Larger tiles' features go back to the system after each layer, which costs more than
margins."""


def run(model: Model, *inputs: Floats) -> Floats:
    """The result for one example, padded at its right and bottom.

    It is numpy's or CuPy's, as the first input is.
    """
    if networks := networks_on_gpu():
        return networks.run(model, inputs)
    from cleanplate.engine.inference.torch_cpu import run_on_cpu

    result = run_on_cpu(model, [padded(model, arrays.download(planes)) for planes in inputs])
    return arrays.beside(result, inputs[0])


def run_tiled(model: LocalModel, planes: Floats, out: Floats, tile: int | None = None) -> None:
    """Fills `out`, which is `model.scale` times the size. Tiles depend only on that size,
    and on a GPU on its budget. Both arrays are numpy's, or both CuPy's."""
    if tile is None:
        networks = networks_on_gpu()
        tile = networks.tile(model, planes.shape) if networks else TILE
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
