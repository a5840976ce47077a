"""Meshes in torch, laid out as in `kernels.mesh`, with a batch axis in front."""

import torch
from torch import Tensor
from torch.nn import functional


def dense(mesh: Tensor, cell: int) -> Tensor:
    """The displacement at the centre of every pixel."""
    rows, columns = mesh.shape[2] - 1, mesh.shape[3] - 1
    size = rows * cell + 1, columns * cell + 1
    corners = functional.interpolate(mesh, size, mode="bilinear", align_corners=True)
    return functional.avg_pool2d(corners, 2, 1)


def warp(pictures: Tensor, mesh: Tensor, cell: int) -> Tensor:
    """What the pictures hold where the mesh sends each pixel, and zero outside them."""
    height, width = pictures.shape[2:]
    flow = dense(mesh, cell)
    x = flow[:, 0] + torch.arange(width, device=mesh.device) + 0.5
    y = flow[:, 1] + torch.arange(height, device=mesh.device)[:, None] + 0.5
    grid = torch.stack([2 * x / width - 1, 2 * y / height - 1], -1)
    return functional.grid_sample(pictures, grid, align_corners=False)


def at_vertices(values: Tensor, cell: int) -> Tensor:
    """The mean over the four cells that meet at each vertex."""
    cells = functional.avg_pool2d(values, cell)
    return functional.avg_pool2d(functional.pad(cells, (1, 1, 1, 1)), 2, 1)


def finer(mesh: Tensor) -> Tensor:
    """The same motion on a picture of twice the size."""
    size = 2 * mesh.shape[2] - 1, 2 * mesh.shape[3] - 1
    doubled: Tensor = functional.interpolate(mesh, size, mode="bilinear", align_corners=True)
    return 2 * doubled


def spread(values: Tensor, weight: Tensor, levels: int) -> Tensor:
    """Push-pull interpolation into where the weight is under 1, of sizes that halve evenly."""
    sums = values * weight
    if not levels:
        coarse = sums.mean((2, 3), keepdim=True) / (weight.mean((2, 3), keepdim=True) + 1e-6)
    else:
        share = functional.avg_pool2d(weight, 2)
        means = functional.avg_pool2d(sums, 2) / (share + 1e-6)
        coarse = spread(means, (2 * share).clamp(max=1), levels - 1)
        coarse = functional.interpolate(coarse, scale_factor=2, mode="bilinear")
    return sums + (1 - weight) * coarse
