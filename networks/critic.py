"""The Wasserstein critic of Video-Restoration-Net's table 4, which also judges Polish."""

from torch import Tensor, nn


class Critic(nn.Module):
    """Scores each frame. At the paper's 160x240, its 128x10x15 features are not pooled."""

    def __init__(self, preset: str) -> None:
        super().__init__()
        paper = preset == "paper"
        widths, grid, hidden = ((16, 32, 64, 128), (10, 15), 1024) if paper else COMPACT
        layers: list[nn.Module] = []
        previous = 3
        for width in widths:
            for stride in (1, 2):
                normalise = nn.BatchNorm2d(width) if layers else nn.Identity()
                layers += [nn.Conv2d(previous, width, 3, stride, 1), normalise, nn.LeakyReLU(0.2)]
                previous = width
        self.layers = nn.Sequential(
            *layers,
            nn.AdaptiveAvgPool2d(grid),
            nn.Flatten(),
            nn.Linear(previous * grid[0] * grid[1], hidden),
            nn.LeakyReLU(0.2),
            nn.Linear(hidden, 1),
        )

    def forward(self, pictures: Tensor) -> Tensor:
        scores: Tensor = self.layers(pictures)
        return scores


COMPACT = (8, 16, 32), (2, 2), 64
