"""The samples of one part of a file, decoded a strip at a time."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media.depth import Samples, StoredType
from cleanplate.engine.media.exr_layout import Blocks, ExrLayout, IrregularFile
from cleanplate.engine.media.part import strips_over
from cleanplate.engine.values.region import Region

if TYPE_CHECKING:
    from OpenImageIO import ImageInput, ImageSpec

Memo = Callable[[Hashable, Callable[[], Any]], Any]

_shared: ContextVar[dict[Hashable, Samples] | None] = ContextVar("decoded strips", default=None)


@dataclass(frozen=True, eq=False)
class FileStore:
    path: Path
    number: int
    header: ImageSpec
    data_window: Region
    types: tuple[StoredType, ...]
    layers: tuple[range, ...]
    """For each channel, those around it of the same named layer and type."""
    strip_rows: int
    blocks: Blocks | None
    """Set for a part of an EXR that is stored as scan lines, from the top."""
    memo: Memo
    nbytes: int = 0
    _sound_strips: set[Region] = field(default_factory=set)

    def read(self, channels: range, region: Region, keep: bool) -> Samples:
        strips = list(strips_over(region, self.data_window, self.strip_rows))
        if keep:
            decoded = [self._remembered(channels, strip) for strip in strips]
        else:
            twins = self._twins(strips) if region == self.data_window else strips
            distinct = {strip: self._passing(channels, strip) for strip in dict.fromkeys(twins)}
            decoded = [distinct[strip] for strip in twins]
        self._sound_strips.update(strips)
        pieces = [
            s[(strip & region).within(strip)] for s, strip in zip(decoded, strips, strict=True)
        ]
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)

    def verify(self) -> None:
        """Decodes whatever has not been yet, to raise an error if the file is damaged."""
        for strip in strips_over(self.data_window, self.data_window, self.strip_rows):
            if strip not in self._sound_strips:
                self.read(range(1), strip, keep=False)

    def _remembered(self, channels: range, strip: Region) -> Samples:
        # A strip is decompressed whole, so the rest of a channel's layer is nearly free.
        layer = self.layers[channels.start]
        held = layer if channels.stop <= layer.stop else channels
        tag = (self.number, held.start, held.stop, strip.top)
        samples: Samples = self.memo(tag, lambda: self._decode(held, strip))
        return samples[..., channels.start - held.start : channels.stop - held.start]

    def _passing(self, channels: range, strip: Region) -> Samples:
        if (shared := _shared.get()) is None:
            return self._decode(channels, strip)
        kind = self.types[channels.start]
        alike = [index for index, other in enumerate(self.types) if other == kind]
        if (tag := (self, kind, strip)) not in shared:
            shared[tag] = self._decode(range(alike[0], alike[-1] + 1), strip)
        return shared[tag][..., channels.start - alike[0] : channels.stop - alike[0]]

    def _twins(self, strips: list[Region]) -> list[Region]:
        """For each strip, the first with the same compressed bytes. A matte's are mostly black."""
        if self.blocks and not self.number:
            with suppress(IrregularFile, OSError), self.path.open("rb") as file:
                hashes = [blake2b(bytes(strip.height)) for strip in strips]
                for _, top, payload in ExrLayout(file).payloads([self.blocks]):
                    hashes[(top - self.blocks.top) // self.strip_rows].update(payload)
                first: dict[bytes, Region] = {}
                return [
                    first.setdefault(h.digest(), s) for h, s in zip(hashes, strips, strict=True)
                ]
        return strips

    def _decode(self, channels: range, rows: Region) -> Samples:
        # Opened each time: cached images must not hold descriptors, and threads share none.
        with opened(self.path) as file:
            spec = file.spec_dimensions(self.number)
            if data_window_of(spec) != self.data_window or spec.nchannels != len(self.types):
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
                detail = file.geterror().strip().partition("\n")[0]
                raise unreadable(self.path, f"it is damaged or cut short. {detail}")
        decoded = np.asarray(samples).reshape(*rows.shape, len(channels))
        decoded.flags.writeable = False
        return decoded


@contextmanager
def decoding_together() -> Iterator[None]:
    """Within it, a strip whose layers are read in turn is decoded once for each type."""
    token = _shared.set({})
    try:
        yield
    finally:
        _shared.reset(token)


def data_window_of(spec: ImageSpec) -> Region:
    return Region(spec.x, spec.y, spec.x + spec.width, spec.y + spec.height)


def display_window_of(spec: ImageSpec) -> Region:
    return Region(0, 0, spec.full_width, spec.full_height).moved(spec.full_x, spec.full_y)


@contextmanager
def opened(path: Path) -> Iterator[ImageInput]:
    import OpenImageIO as oiio

    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)  # Or it premultiplies, and bits are lost.
    file = oiio.ImageInput.open(str(path), hints)
    if file is None:
        problem = oiio.geterror()
        if "could not find a format reader" in problem:
            problem = "it is neither a known kind of image, nor a movie named .mov or .mp4"
        try:
            with path.open("rb") as raw:
                raise unreadable(path, problem if raw.read(1) else "the file is empty")
        except OSError as error:
            raise unreadable(path, error.strerror or problem) from error
    try:
        yield file
    finally:
        file.geterror()  # One left unread is printed when the file is destroyed.
        file.close()


def unreadable(path: Path, problem: str) -> CleanplateError:
    cause = problem.strip().partition("\n")[0] or "the file is damaged"
    return CleanplateError(f"cannot read {path}: {cause}")
