"""Saves an EXR that is mostly black, such as a matte or a patch, by compressing one black block."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from operator import or_
from pathlib import Path

from cleanplate.engine.media.exr_layout import Blocks, ExrLayout, payloads_of_band, write_blocks
from cleanplate.engine.media.part import Part, strips_over
from cleanplate.engine.media.stores import ArrayStore

_BLOCK_ROWS = {"zips": 1, "zip": 16, "piz": 32}
_LEAST_BLACK = 128
"""Fewer rows than this do not repay writing the file in pieces."""


def write_sparse(
    part: Part, compression: str, path: Path, write_part: Callable[[Part], None]
) -> bool:
    """False, with nothing written, unless many rows are known to be black without reading them.

    `write_part` saves a part at `path`, as scan lines from the top with that compression.
    """
    stores = [channel.store for channel in part.channels]
    held = [store.region for store in stores if isinstance(store, ArrayStore)]
    rows, window = _BLOCK_ROWS.get(compression), part.data_window
    if not rows or len(held) < len(stores):
        return False
    drawn = list(strips_over(reduce(or_, held), window, rows))
    black = sorted({*strips_over(window, window, rows)} - {*drawn}, key=lambda strip: strip.top)
    if len(black) * rows < _LEAST_BLACK:
        return False
    payloads: dict[int, bytes] = {}
    # The last block may be shorter than the others.
    for band in (black[0], black[-1], *([drawn[0] | drawn[-1]] if drawn else [])):
        write_part(replace(part, data_window=band))
        payloads |= payloads_of_band(path, band, rows)
    with path.open("rb") as file:
        layout = ExrLayout(file)
        header = layout.header(window)
    tops = Blocks(window.top, window.bottom, rows).tops
    blocks = (layout.block(0, top, payloads.get(top, payloads[black[0].top])) for top in tops)
    write_blocks(path, header, len(tops), blocks)
    return True
