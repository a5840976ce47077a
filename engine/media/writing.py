"""Saves an image, a strip at a time, and atomically."""

from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media.atomic import atomic_path
from cleanplate.engine.media.colour import ColourSpace, named_space
from cleanplate.engine.media.colour_tags import retag
from cleanplate.engine.media.conforming import conformed
from cleanplate.engine.media.depth import Samples, to_float
from cleanplate.engine.media.exr_layout import ExrLayout
from cleanplate.engine.media.file_store import decoding_together
from cleanplate.engine.media.formats import (
    EXR,
    Format,
    compression_of,
    format_of,
    is_top_down,
)
from cleanplate.engine.media.output_header import disguised_ids, keeps_header, output_header
from cleanplate.engine.media.part import Part, runs, strips_over
from cleanplate.engine.media.sparse import write_sparse
from cleanplate.engine.media.splicing import splice
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region

if TYPE_CHECKING:
    from OpenImageIO import ImageOutput, ImageSpec

_EXR_UINT = bytes(4)
_QUICK_LEVELS = {"zip": "zip:1", "zips": "zips:1"}
"""For patched rows. On grainy pixels the lowest level is a third faster, and 3% larger."""


def write_image(
    image: Image,
    path: Path,
    depth: str | None = None,
    compression: str | None = None,
    colour_space: str | None = None,
) -> ColourSpace | None:
    """Returns the colour space that it chose to convert to, if it had to."""
    target = format_of(path)
    asked = named_space(colour_space) if colour_space else None
    try:
        stored, space = conformed(image, target, depth, asked)
    except CleanplateError as error:
        raise CleanplateError(f"cannot write {path}: {error}") from error
    try:
        with atomic_path(path) as temporary:
            temporary.touch()  # For the system's own words if the folder is not writable.
            if not (target is EXR and _write_in_pieces(stored, temporary, compression, space)):
                _write(stored, temporary, target, compression, space)
    except OSError as error:
        raise CleanplateError(f"cannot write {path}: {error.strerror or error}") from error
    return space if space and not asked and space != image.colour_space else None


def _write_in_pieces(
    image: Image, path: Path, compression: str | None, space: ColourSpace | None
) -> bool:
    """Whether the EXR could be written without compressing all of its rows."""

    def write_part(method: str | None, part: Part) -> None:
        _write(replace(image, parts=(part,)), path, EXR, method, space)

    def write_quickly(part: Part) -> None:
        write_part(_QUICK_LEVELS.get(compression_of(part), compression), part)

    as_it_was = not space and all(keeps_header(part, compression) for part in image.parts)
    if as_it_was and splice(image, path, write_quickly):
        return True
    part, *others = image.parts
    if others or not is_top_down(header := output_header(image, part, EXR, compression)):
        return False
    method = header.get_string_attribute("compression")
    return write_sparse(part, method, path, partial(write_part, compression))


def _write(
    image: Image, path: Path, target: Format, compression: str | None, space: ColourSpace | None
) -> None:
    import OpenImageIO as oiio

    headers = [output_header(image, part, target, compression) for part in image.parts]
    if space:
        for header in headers:  # The parts of an EXR must agree on it.
            retag(header, space, target)
    file = oiio.ImageOutput.create(target.name)
    assert file is not None
    try:
        written = _write_parts(file, str(path), image, headers)
    finally:
        closed = file.close()
        problem = file.geterror()
    _check_room(path)
    if not (written and closed):  # Not `problem`: every TIFF without Exif data reports one.
        raise OSError(problem.strip().partition("\n")[0].replace(str(path), "it"))
    if any(map(disguised_ids, image.parts)):
        _restore_id_channels(path, image)


def _check_room(path: Path) -> None:
    """OpenImageIO says little or nothing when the disk fills, but one more byte tells."""
    with path.open("ab", buffering=0) as file:
        file.write(b"\0")
        file.truncate(file.tell() - 1)


def _write_parts(file: ImageOutput, name: str, image: Image, headers: list[ImageSpec]) -> bool:
    if not (file.open(name, headers) if len(headers) > 1 else file.open(name, headers[0])):
        return False
    for number, (part, header) in enumerate(zip(image.parts, headers, strict=True)):
        if number and not file.open(name, header, "AppendSubimage"):
            return False
        window = part.data_window
        if file.format_name() == EXR.name and is_top_down(header):
            for strip in strips_over(window, window, part.strip_rows):
                if not file.write_scanlines(strip.top, strip.bottom, 0, _samples(part, strip)):
                    return False
        elif not file.write_image(_samples(part, window)):
            return False
    return True


@decoding_together()
def _samples(part: Part, region: Region) -> Samples:
    """All channels in one array, since OpenImageIO's bindings take no mix of types."""
    blocks = []
    # Colour is read as `Image.linear` reads it, so that the two share what is decoded.
    for is_colour, channels in groupby(part.channels, lambda channel: channel in part.colour):
        blocks += [part.stored(run, region, keep=is_colour) for run in runs(list(channels))]
    if len({block.dtype for block in blocks}) > 1:
        blocks = [b.view(np.float32) if b.dtype == np.uint32 else to_float(b) for b in blocks]
    return np.ascontiguousarray(blocks[0]) if len(blocks) == 1 else np.dstack(blocks)


def _restore_id_channels(path: Path, image: Image) -> None:
    with path.open("r+b") as file:
        layout = ExrLayout(file)
        for number, part in enumerate(image.parts):
            positions = layout.channel_types(number)
            for name in disguised_ids(part):
                file.seek(positions[name.encode()])
                file.write(_EXR_UINT)
