"""Where things lie in an EXR file, for what OpenImageIO cannot do. Nothing here decodes pixels."""

import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from cleanplate.engine.values.region import Region

_MULTIPART_FLAG = 0x1000
_CHANNEL_RECORD_BYTES = 16


@dataclass(frozen=True)
class Blocks:
    """How a scan-line part is cut up for compression."""

    top: int
    bottom: int
    rows: int

    @property
    def tops(self) -> range:
        return range(self.top, self.bottom, self.rows)


class IrregularFile(Exception):
    """Its blocks are not where its header says. OpenImageIO may still recover it."""


class ExrLayout:
    """Of a file whose header OpenImageIO has accepted."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._size = file.seek(0, 2)
        file.seek(4)
        self.multipart = bool(self._unpack("<i")[0] & _MULTIPART_FLAG)
        self._positions: dict[bytes, list[int]] = defaultdict(list)
        while self._skip_header() and self.multipart:
            pass
        self.header_size = file.tell()

    def header(self, data_window: Region | None = None) -> bytes:
        """As it is or, for a file of one part, with another data window."""
        self._file.seek(0)
        header = bytearray(self._file.read(self.header_size))
        if box := data_window:
            corners = box.left, box.top, box.right - 1, box.bottom - 1
            struct.pack_into("<4i", header, self._positions[b"dataWindow"][0], *corners)
        return bytes(header)

    def channel_types(self, part: int) -> dict[bytes, int]:
        """The position of each channel's pixel type."""
        self._file.seek(self._positions[b"channels"][part])
        positions = {}
        while name := self._text():
            positions[name] = self._file.tell()
            self._file.seek(_CHANNEL_RECORD_BYTES, 1)
        return positions

    def payloads(self, parts: Sequence[Blocks]) -> Iterator[tuple[int, int, bytes]]:
        """Each block's part, top row and compressed bytes, for the file's first parts."""
        places = [(number, top) for number, part in enumerate(parts) for top in part.tops]
        self._file.seek(self.header_size)
        for place, offset in zip(places, self._unpack(f"<{len(places)}Q"), strict=True):
            self._file.seek(min(offset, self._size))
            *found, size = self._unpack("<3i") if self.multipart else (0, *self._unpack("<2i"))
            if tuple(found) != place or not 0 < size <= self._size - self._file.tell():
                raise IrregularFile
            yield *place, self._file.read(size)

    def block(self, part: int, top: int, payload: bytes) -> bytes:
        prefix = struct.pack("<i", part) if self.multipart else b""
        return prefix + struct.pack("<2i", top, len(payload)) + payload

    def _skip_header(self) -> bool:
        """False for the empty header that ends a list of them."""
        found = False
        while name := self._text():
            self._text()
            (size,) = self._unpack("<I")
            self._positions[name].append(self._file.tell())
            self._file.seek(size, 1)
            found = True
        return found

    def _text(self) -> bytes:
        return b"".join(iter(lambda: self._file.read(1).strip(b"\0"), b""))

    def _unpack(self, layout: str) -> tuple[int, ...]:
        try:
            return struct.unpack(layout, self._file.read(struct.calcsize(layout)))
        except struct.error as error:
            raise IrregularFile from error


def payloads_of_band(path: Path, band: Region, rows: int) -> dict[int, bytes]:
    """By top row, from a file that holds only this band, in blocks of so many rows."""
    with path.open("rb") as file:
        found = ExrLayout(file).payloads([Blocks(band.top, band.bottom, rows)])
        return {top: payload for _, top, payload in found}


def write_blocks(path: Path, header: bytes, count: int, blocks: Iterable[bytes]) -> None:
    """A whole file: the header, the table of where each block lies, and the blocks."""
    with path.open("wb") as file:
        file.write(header)
        file.seek(8 * count, 1)
        offsets = []
        for block in blocks:
            offsets.append(file.tell())
            file.write(block)
        file.seek(len(header))
        file.write(struct.pack(f"<{count}Q", *offsets))
