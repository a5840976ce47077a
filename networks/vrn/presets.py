"""Layer tables. docs/networks.md says how the paper's slips were settled."""

from cleanplate.networks.layers import Style, same
from cleanplate.networks.vrn.generator import Layout

# fmt: off
PAPER = Layout(
    encoder=[
        ("same", 32), ("down", 64), ("same", 64), ("down", 128), ("same", 128), ("down", 256),
        ("same", 256),
    ],
    blocks=3,
    window=None,
    decoder=[
        ("same", 256), ("up", 128), ("same", 128), ("up", 64), ("same", 64), ("up", 32),
        ("same", 32), ("same", 3),
    ],
    refiner=[
        ("down", 32), ("down", 64), ("down", 128), ("down", 256), ("same", 256), ("up", 128),
        ("up", 64), ("up", 32), ("up", 3),
    ],
    tail=[("down", 32), ("up", 32), ("down", 32), ("up", 32), ("same", 3)],
    style=Style(lean=False),
)

CHOICES = 8
"""The compact inpainter gives a colour, and the share of this many steps from its draft."""
COMPACT_INPAINTER = Layout(
    encoder=[("down", 16), ("down", 32), ("same", 32)],
    blocks=1,
    window=1,
    decoder=[
        ("same", 32), ("down", 48), ("same", 48), ("down", 64), ("same", 64), ("same", 64),
        ("same", 64), ("up", 48), ("same", 48), ("same", 48), ("up", 32), ("same", 32),
        ("same", 32), ("up", 16), ("same", 16), ("up", 3 + CHOICES),
    ],
    refiner=[("down", 16), ("down", 32), ("same", 32), ("up", 16), ("up", 3 + CHOICES)],
    tail=[],
    style=Style(),
)


def compact_upscaler(scale: int) -> Layout:
    """Works at the small picture's size, and gives each pixel's `scale` squared children."""
    children = 3 * scale * scale
    return Layout(
        encoder=[*same(32, 5), ("down", 64), ("same", 64), ("same", 64)],
        blocks=1,
        window=4,
        decoder=[("same", 64), ("up", 32), *same(32, 5), ("same", children)],
        refiner=[("down", 32), ("same", 32), ("up", children)],
        tail=[],
        style=Style(bias=False),
    )
# fmt: on
