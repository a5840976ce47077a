"""The mesh flow estimation module: the motion of what is visible in two frames."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cleanplate.networks.layers import Chain, same
from cleanplate.networks.movie.warping import at_vertices, finer, warp

LEVELS = 4
CELL = 4
"""On every level. The finest is half the frame's size, so its cells are the frame's 8 pixels."""
REACH = 2


class Estimator(nn.Module):
    """Coarse to fine, one small network turns matching costs into a step for each vertex."""

    size_multiple = CELL << LEVELS
    padding = "constant"
    allows_bfloat16 = False

    def __init__(self) -> None:
        super().__init__()
        costs = (2 * REACH + 1) ** 2
        self.step = Chain(costs + 8, [*same(32, 6), ("same", 2)]).silence()

    def forward(self, here: Tensor, there: Tensor) -> Tensor:
        """Each frame is (batch, 2, height, width): grey, and how visible it is.

        Gives the x and y motion of each vertex, and how far it can be trusted.
        """
        ours, theirs = pyramid(here), pyramid(there)
        mesh = self.meshes(ours, theirs)[-1]
        return torch.cat([2 * mesh, trust(ours[-1], theirs[-1], mesh)], 1)

    def meshes(self, here: list[Tensor], there: list[Tensor]) -> list[Tensor]:
        """The mesh on each level of two pyramids, in that level's pixels."""
        mesh = at_vertices(torch.zeros_like(here[0]), CELL)
        meshes: list[Tensor] = []
        for ours, theirs in zip(here, there, strict=True):
            if meshes:
                mesh = finer(mesh)
            evidence = _evidence(ours, warp(theirs, mesh.detach(), CELL), mesh.detach())
            mesh = mesh + self.step(evidence.contiguous(memory_format=torch.channels_last))
            meshes.append(mesh)
        return meshes


def pyramid(frame: Tensor) -> list[Tensor]:
    """Coarsest first: contrast, which lighting does not change, and visibility."""
    sums = torch.cat([frame[:, :1] * frame[:, 1:], frame[:, 1:]], 1)
    levels = []
    for _ in range(LEVELS):
        sums = functional.avg_pool2d(sums, 4, 2, 1)
        surround = functional.avg_pool2d(sums, (7, 1), 1, (3, 0))
        surround = functional.avg_pool2d(surround, (1, 7), 1, (0, 3))
        grey, mean = (s[:, :1] / (s[:, 1:] + 1e-4) for s in (sums, surround))
        contrast = (grey - mean) / ((grey - mean).abs() + 0.05)
        levels.append(torch.cat([contrast, sums[:, 1:].square()], 1))
    return levels[::-1]


def trust(ours: Tensor, theirs: Tensor, mesh: Tensor) -> Tensor:
    """1 where both frames show the cells round a vertex, and 0 where they show under a quarter."""
    shown = at_vertices(ours[:, 1:] * warp(theirs[:, 1:], mesh, CELL), CELL)
    return (2 * shown - 0.5).clamp(0, 1)


def _evidence(ours: Tensor, theirs: Tensor, mesh: Tensor) -> Tensor:
    """For each vertex: the cost of each small shift, a least-squares step, and the mesh's bend."""
    height, width = ours.shape[2:]
    padded, span = functional.pad(theirs, (REACH,) * 4), range(2 * REACH + 1)
    shifted = torch.stack(
        [padded[..., y : y + height, x : x + width] for y in span for x in span], 2
    )
    weights = shifted[:, 1] * ours[:, 1:]
    cover = at_vertices(weights, CELL)
    costs = at_vertices((shifted[:, 0] - ours[:, :1]).abs() * weights, CELL) / (cover + 1e-3)
    typical = costs.mean(1, keepdim=True)
    middle = len(span) ** 2 // 2
    seen = cover[:, middle : middle + 1]
    slope_x = (shifted[:, 0, middle + 1] - shifted[:, 0, middle - 1]) / 2
    slope_y = (shifted[:, 0, middle + len(span)] - shifted[:, 0, middle - len(span)]) / 2
    step = _least_squares(slope_x, slope_y, ours[:, 0] - theirs[:, 0], weights[:, middle])
    around = functional.avg_pool2d(mesh, 3, 1, 1, count_include_pad=False)
    bends = (around - mesh, mesh.mean((2, 3), keepdim=True) - mesh)
    return torch.cat(
        [(costs - typical) / (typical + 0.02) * seen, 4 * typical, seen, step]
        + [bend.clamp(-3, 3) for bend in bends],
        1,
    )


def _least_squares(slope_x: Tensor, slope_y: Tensor, error: Tensor, weight: Tensor) -> Tensor:
    pairs = [
        slope_x * slope_x,
        slope_x * slope_y,
        slope_y * slope_y,
        slope_x * error,
        slope_y * error,
    ]
    xx, xy, yy, xe, ye = at_vertices(torch.stack(pairs, 1) * weight[:, None], CELL).unbind(1)
    xx, yy = xx + 1e-3, yy + 1e-3
    step = torch.stack([yy * xe - xy * ye, xx * ye - xy * xe], 1) / (xx * yy - xy * xy)[:, None]
    return step.clamp(-2, 2)
