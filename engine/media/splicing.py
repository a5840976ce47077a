"""Saves a patched EXR by copying the header and the compressed blocks that did not change.

Compressing is the slowest step of a removal, and a hole touches few of a frame's rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from cleanplate.engine.media.exr_layout import (
    Blocks,
    ExrLayout,
    IrregularFile,
    payloads_of_band,
    write_blocks,
)
from cleanplate.engine.media.file_store import FileStore, display_window_of
from cleanplate.engine.media.part import Part
from cleanplate.engine.media.stores import unpatched
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region

# Each band of changed rows costs a small file, so single-row blocks are taken in bunches.
_LEAST_ROWS = 16


@dataclass(frozen=True)
class _Source:
    store: FileStore
    blocks: Blocks
    changed_rows: set[int]


def splice(image: Image, path: Path, write_part: Callable[[Part], None]) -> bool:
    """False, with `path` left to be overwritten, unless the image is one file's, bar patches.

    `write_part` saves a part at `path`, compressed as it was.
    """
    sources = [source for part in image.parts if (source := _source_of(part))]
    if len(sources) != len(image.parts):
        return False
    first = sources[0].store
    count = first.header.get_int_attribute("oiio:subimages", 1)
    places = [(source.store.path, source.store.number) for source in sources]
    if places != [(first.path, number) for number in range(count)]:
        return False
    try:
        fresh: dict[tuple[int, int], bytes] = {}
        for number, (part, source) in enumerate(zip(image.parts, sources, strict=True)):
            for band in _changed_bands(part, source):
                write_part(replace(part, data_window=band))
                for top, payload in payloads_of_band(path, band, source.blocks.rows).items():
                    fresh[number, top] = payload
            source.store.verify()  # Or damage would be copied unnoticed.
        _assemble(first.path, path, [source.blocks for source in sources], fresh)
    except IrregularFile:
        return False
    return True


def _source_of(part: Part) -> _Source | None:
    patches, stores = set(), set()
    for position, channel in enumerate(part.channels):
        store, own = unpatched(channel.store)
        patches |= own
        stores.add(store if channel.index == position else None)
    root = stores.pop()
    if stores or not isinstance(root, FileStore) or not root.blocks:
        return None
    names = tuple(channel.name for channel in part.channels)
    # The file's header is copied too, so a node must not have changed what it says.
    if part.metadata is not root.header or part.data_window != root.data_window:
        return None
    if names != root.header.channelnames or part.display_window != display_window_of(root.header):
        return None
    rows = {row for patch in patches for row in np.unique(patch.rows).tolist()}
    return _Source(root, root.blocks, rows)


def _changed_bands(part: Part, source: _Source) -> list[Region]:
    window, rows = part.data_window, max(source.blocks.rows, _LEAST_ROWS)
    changed = {row - (row - window.top) % rows for row in source.changed_rows}
    groups = groupby(range(window.top, window.bottom, rows), changed.__contains__)
    bands = [list(tops) for is_changed, tops in groups if is_changed]
    return [window & replace(window, top=tops[0], bottom=tops[-1] + rows) for tops in bands]


def _assemble(
    source: Path, path: Path, parts: list[Blocks], fresh: dict[tuple[int, int], bytes]
) -> None:
    with source.open("rb") as old:
        layout = ExrLayout(old)
        blocks = (
            layout.block(number, top, fresh.get((number, top), payload))
            for number, top, payload in layout.payloads(parts)
        )
        write_blocks(path, layout.header(), sum(len(part.tops) for part in parts), blocks)
