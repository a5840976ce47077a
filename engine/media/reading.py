"""Opens an image file: its header at once, its pixels a strip at a time."""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media.colour import ColourSpace, named_space
from cleanplate.engine.media.colour_tags import detect_space
from cleanplate.engine.media.depth import StoredType
from cleanplate.engine.media.exr_layout import Blocks
from cleanplate.engine.media.file_store import (
    FileStore,
    Memo,
    data_window_of,
    display_window_of,
    opened,
    unreadable,
)
from cleanplate.engine.media.formats import EXR, PNG, is_top_down, storage_of
from cleanplate.engine.media.part import STRIP_ROWS, Channel, Part
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region

if TYPE_CHECKING:
    from OpenImageIO import ImageSpec

MAX_SIDE = 65536
MAX_PIXELS = 16384 * 16384

_PNG_COLOUR_TYPE_OFFSET = 25
_PNG_PALETTE = b"\x03"


def _no_memo(tag: Hashable, compute: Callable[[], Any]) -> Any:
    return compute()


def read_image(path: Path, colour_space: str | None = None, memo: Memo = _no_memo) -> Image:
    """`memo` holds decoded strips. The colour space is worked out only if something uses it."""
    with opened(path) as file:
        file_format = file.format_name()
        parts: list[Part] = []
        while file.seek_subimage(len(parts), 0):
            parts.append(_part(path, len(parts), file.spec(), file_format, memo))
        header = parts[0].metadata
        assert header is not None
        if len(parts) < header.get_int_attribute("oiio:subimages"):
            raise unreadable(path, file.geterror())

    @cache
    def find_colour_space() -> ColourSpace:
        return (
            named_space(colour_space) if colour_space else detect_space(path, file_format, header)
        )

    return Image(
        tuple(parts),
        find_colour_space,
        origin=str(path),
        format=file_format,
        straight_alpha=bool(header.get_int_attribute("oiio:UnassociatedAlpha")),
        has_palette=file_format == PNG.name and _has_palette(path),
    )


def check_size(whole: Region) -> None:
    if max(whole.shape) > MAX_SIDE or math.prod(whole.shape) > MAX_PIXELS:
        raise CleanplateError(
            f"{whole.width}x{whole.height} is past the limit of "
            f"{MAX_SIDE} pixels a side and {MAX_PIXELS} in all"
        )


def _part(path: Path, number: int, spec: ImageSpec, file_format: str, memo: Memo) -> Part:
    if spec.deep or spec.depth > 1:
        kind = "deep" if spec.deep else "a volume"
        raise CleanplateError(f"cannot read {path}: it is {kind}, and only flat images are read")
    data, display = data_window_of(spec), display_window_of(spec)
    try:
        check_size(data | display)
    except CleanplateError as error:
        raise unreadable(path, str(error)) from None
    block_rows = spec.tile_height or spec.get_int_attribute("oiio:RowsPerChunk", 1)
    # Whole blocks, so that none is decoded twice. Other formats are decoded from their start.
    is_exr = file_format == EXR.name
    strip_rows = block_rows * math.ceil(STRIP_ROWS / block_rows) if is_exr else data.height
    blocks = Blocks(data.top, data.bottom, block_rows) if is_exr and is_top_down(spec) else None
    types = tuple(storage_of(str(spec.channelformat(i)))[0] for i in range(spec.nchannels))
    store = FileStore(
        path,
        number,
        spec.copy(),
        data,
        types,
        _layers(spec.channelnames, types),
        strip_rows,
        blocks,
        memo,
    )
    bits = spec.get_int_attribute("oiio:BitsPerSample")
    return Part(
        data,
        display,
        tuple(Channel(name, types[i], store, i) for i, name in enumerate(spec.channelnames)),
        store.header,
        spec.get_string_attribute("oiio:subimagename"),
        bits if bits in (10, 12) else None,
        strip_rows,
    )


def _layers(names: Sequence[str], types: Sequence[StoredType]) -> tuple[range, ...]:
    layers: list[range] = []
    for _, run in groupby(
        (name.rpartition(".")[0] or name, kind) for name, kind in zip(names, types, strict=True)
    ):
        count = len(list(run))
        layers += [range(len(layers), len(layers) + count)] * count
    return tuple(layers)


def _has_palette(path: Path) -> bool:
    """OpenImageIO expands a palette without saying so."""
    with path.open("rb") as file:
        file.seek(_PNG_COLOUR_TYPE_OFFSET)
        return file.read(1) == _PNG_PALETTE
