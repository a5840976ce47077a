"""Opens an image file: its header at once, its pixels a strip at a time."""

import math
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media.colour import ColourSpace, named_space
from cleanplate.engine.media.colour_tags import detect_space
from cleanplate.engine.media.depth import Samples
from cleanplate.engine.media.formats import EXR, PNG, storage_of
from cleanplate.engine.media.part import STRIP_ROWS, Channel, Part, strips_over
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region

if TYPE_CHECKING:
    from OpenImageIO import ImageInput, ImageSpec

Memo = Callable[[Hashable, Callable[[], Any]], Any]

MAX_SIDE = 65536
MAX_PIXELS = 16384 * 16384

_PNG_COLOUR_TYPE_OFFSET = 25
_PNG_PALETTE = b"\x03"


def _no_memo(tag: Hashable, compute: Callable[[], Any]) -> Any:
    return compute()


def read_image(
    path: Path,
    colour_space: str | None = None,
    memo: Memo = _no_memo,
    on_assumed: Callable[[ColourSpace], None] = lambda space: None,
) -> Image:
    """`memo` holds decoded strips. The colour space is worked out only if something uses it."""
    with _opened(path) as file:
        file_format = file.format_name()
        parts: list[Part] = []
        while file.seek_subimage(len(parts), 0):
            parts.append(_part(path, len(parts), file.spec(), file_format, memo))
        header = parts[0].metadata
        assert header is not None
        if len(parts) < header.get_int_attribute("oiio:subimages"):
            raise _unreadable(path, file.geterror())

    @cache
    def find_colour_space() -> ColourSpace:
        if colour_space:
            return named_space(colour_space)
        space = detect_space(path, file_format, header)
        if space.assumed:
            on_assumed(space)
        return space

    return Image(
        tuple(parts),
        find_colour_space,
        origin=str(path),
        format=file_format,
        straight_alpha=bool(header.get_int_attribute("oiio:UnassociatedAlpha")),
        has_palette=file_format == PNG.name and _has_palette(path),
    )


@dataclass(frozen=True, eq=False)
class _FileStore:
    path: Path
    number: int
    data_window: Region
    strip_rows: int
    memo: Memo
    nbytes: int = 0

    def read(self, channels: range, region: Region, keep: bool) -> Samples:
        strips = list(strips_over(region, self.data_window, self.strip_rows))
        if not keep:
            held = strips[0] | strips[-1]
            return self._decode(channels, held)[region.within(held)]
        blocks = [self._strip(channels, strip)[(strip & region).within(strip)] for strip in strips]
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def _strip(self, channels: range, strip: Region) -> Samples:
        tag = (self.number, channels.start, channels.stop, strip.top)
        return self.memo(tag, lambda: self._decode(channels, strip))  # type: ignore[no-any-return]

    def _decode(self, channels: range, rows: Region) -> Samples:
        # Opened each time: cached images must not hold descriptors, and threads share none.
        with _opened(self.path) as file:
            spec = file.spec_dimensions(self.number)
            if _data_window(spec) != self.data_window:
                raise CleanplateError(f"{self.path} changed while it was being read")
            what = channels.start, channels.stop, spec.channelformat(channels.start)
            if rows == self.data_window:
                samples = file.read_image(self.number, 0, *what)
            elif spec.tile_width:
                box = rows.left, rows.right, rows.top, rows.bottom, 0, 1
                samples = file.read_tiles(self.number, 0, *box, *what)
            else:
                samples = file.read_scanlines(self.number, 0, rows.top, rows.bottom, 0, *what)
            if samples is None or file.has_error:
                raise _unreadable(self.path, file.geterror())
        decoded = np.asarray(samples).reshape(*rows.shape, len(channels))
        decoded.flags.writeable = False
        return decoded


def _part(path: Path, number: int, spec: "ImageSpec", file_format: str, memo: Memo) -> Part:
    if spec.deep or spec.depth > 1:
        kind = "deep" if spec.deep else "a volume"
        raise CleanplateError(f"cannot read {path}: it is {kind}, and only flat images are read")
    data = _data_window(spec)
    display = Region(
        spec.full_x, spec.full_y, spec.full_x + spec.full_width, spec.full_y + spec.full_height
    )
    whole = data | display
    if max(whole.shape) > MAX_SIDE or math.prod(whole.shape) > MAX_PIXELS:
        raise CleanplateError(
            f"cannot read {path}: {whole.width}x{whole.height} is past the limit of "
            f"{MAX_SIDE} pixels a side and {MAX_PIXELS} in all"
        )
    strip_rows = _strip_rows(spec) if file_format == EXR.name else data.height
    store = _FileStore(path, number, data, strip_rows, memo)
    types = [storage_of(str(spec.channelformat(index)))[0] for index in range(spec.nchannels)]
    bits = spec.get_int_attribute("oiio:BitsPerSample")
    return Part(
        data,
        display,
        tuple(Channel(name, types[i], store, i) for i, name in enumerate(spec.channelnames)),
        spec.copy(),
        spec.get_string_attribute("oiio:subimagename"),
        bits if bits in (10, 12) else None,
        strip_rows,
    )


def _strip_rows(spec: "ImageSpec") -> int:
    """Whole blocks of the compression, so that none is decoded twice."""
    block = spec.tile_height or spec.get_int_attribute("oiio:RowsPerChunk", 1)
    return block * math.ceil(STRIP_ROWS / block)


def _data_window(spec: "ImageSpec") -> Region:
    return Region(spec.x, spec.y, spec.x + spec.width, spec.y + spec.height)


def _has_palette(path: Path) -> bool:
    """OpenImageIO expands a palette without saying so."""
    with path.open("rb") as file:
        file.seek(_PNG_COLOUR_TYPE_OFFSET)
        return file.read(1) == _PNG_PALETTE


@contextmanager
def _opened(path: Path) -> Iterator["ImageInput"]:
    import OpenImageIO as oiio

    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)  # Or it premultiplies, and bits are lost.
    file = oiio.ImageInput.open(str(path), hints)
    if file is None:
        problem = oiio.geterror()
        try:
            with path.open("rb") as raw:
                raise _unreadable(path, problem if raw.read(1) else "the file is empty")
        except OSError as error:
            raise _unreadable(path, error.strerror or problem) from error
    try:
        yield file
    finally:
        file.geterror()  # One left unread is printed when the file is destroyed.
        file.close()


def _unreadable(path: Path, problem: str) -> CleanplateError:
    cause = problem.strip().partition("\n")[0] or "the file is damaged"
    return CleanplateError(f"cannot read {path}: {cause}")
