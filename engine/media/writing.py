"""Saves an image, a strip at a time, and atomically."""

import mmap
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
from cleanplate.engine.media.formats import EXR, JPEG, TIFF, Format, depth_of, format_of
from cleanplate.engine.media.part import Part, runs, strips_over
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region

if TYPE_CHECKING:
    from OpenImageIO import ImageOutput, ImageSpec

# About the old file's layout, or pixels that may have changed. A copied mip-map header over a
# single level gives a corrupt file.
_UNTRUE_AFTER_WRITING = (
    "textureformat|openexr:(levelmode|roundingmode|chunkCount|dwaCompressionLevel)|thumbnail_.*"
    "|oiio:(miplevels|RowsPerChunk|BitsPerSample|UnassociatedAlpha|SHA-1|ConstantColor"
    "|AverageColor)|tiff:(Compression|ColorSpace|PhotometricInterpretation)|CompressionQuality"
)


def write_image(
    image: Image,
    path: Path,
    depth: str | None = None,
    compression: str | None = None,
    colour_space: str | None = None,
) -> ColourSpace | None:
    """Returns the colour space that it chose to convert to, if it had to."""
    import OpenImageIO as oiio

    target = format_of(path)
    asked = named_space(colour_space) if colour_space else None
    try:
        stored, space = conformed(image, target, depth, asked)
    except CleanplateError as error:
        raise CleanplateError(f"cannot write {path}: {error}") from error
    headers = [_header(stored, part, target, compression) for part in stored.parts]
    if space:
        retag(headers[0], space, target)
    try:
        with atomic_path(path) as temporary:
            temporary.touch()  # For the system's own words if the folder is not writable.
            file = oiio.ImageOutput.create(target.name)
            assert file is not None
            try:
                written = _write_parts(file, str(temporary), stored, headers)
            finally:
                closed = file.close()
                problem = file.geterror().replace(str(temporary), str(path))
            if problem or not (written and closed):
                raise OSError(problem.strip().partition("\n")[0])
            _restore_id_channels(temporary, stored)
    except OSError as error:
        raise CleanplateError(f"cannot write {path}: {error.strerror or error}") from error
    return space if space and not asked and space != image.colour_space else None


def _write_parts(file: "ImageOutput", name: str, image: Image, headers: list["ImageSpec"]) -> bool:
    if not (file.open(name, headers) if len(headers) > 1 else file.open(name, headers[0])):
        return False
    for number, (part, header) in enumerate(zip(image.parts, headers, strict=True)):
        if number and not file.open(name, header, "AppendSubimage"):
            return False
        window = part.data_window
        in_order = header.get_string_attribute("openexr:lineOrder", "increasingY") == "increasingY"
        if file.format_name() == EXR.name and in_order and not header.tile_width:
            for strip in strips_over(window, window, part.strip_rows):
                if not file.write_scanlines(strip.top, strip.bottom, 0, _samples(part, strip)):
                    return False
        elif not file.write_image(_samples(part, window)):
            return False
    return True


def _samples(part: Part, region: Region) -> Samples:
    """All channels in one array, since OpenImageIO's bindings take no mix of types."""
    blocks = []
    # Colour is read as `Image.linear` reads it, so that the two share what is decoded.
    for is_colour, channels in groupby(part.channels, lambda channel: channel in part.colour):
        blocks += [part.stored(run, region, keep=is_colour) for run in runs(list(channels))]
    if len({block.dtype for block in blocks}) > 1:
        blocks = [b.view(np.float32) if b.dtype == np.uint32 else to_float(b) for b in blocks]
    return np.ascontiguousarray(blocks[0]) if len(blocks) == 1 else np.dstack(blocks)


def _disguised_ids(part: Part) -> list[str]:
    """OpenImageIO rounds 32-bit IDs through float when a part has other types as well.

    So their bits are written as float channels, which lossless compression treats alike.
    """
    ids = [channel.name for channel in part.channels if channel.type == np.uint32]
    return ids if len(ids) < len(part.channels) else []


def _restore_id_channels(path: Path, image: Image) -> None:
    """Changes their type in the EXR header's channel list, from FLOAT (2) to UINT (0)."""
    if not any(map(_disguised_ids, image.parts)):
        return
    marker = b"channels\0chlist\0"
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        position = 0
        for part in image.parts:
            position = data.find(marker, position) + len(marker) + 4
            while data[position]:
                end = data.find(b"\0", position)
                if data[position:end].decode() in _disguised_ids(part):
                    data[end + 1] = 0
                position = end + 17


def _header(image: Image, part: Part, target: Format, compression: str | None) -> "ImageSpec":
    import OpenImageIO as oiio

    header = oiio.ImageSpec() if part.metadata is None else part.metadata.copy()
    data, display = part.data_window, part.display_window
    if target not in (EXR, TIFF) or target.name != image.format:
        header.tile_width = header.tile_height = 0
    if target is not EXR and data == display:
        data = display = Region(0, 0, data.width, data.height)
    header.roi = oiio.ROI(data.left, data.right, data.top, data.bottom)
    header.roi_full = oiio.ROI(display.left, display.right, display.top, display.bottom)

    ids = _disguised_ids(part)
    types = ["float" if c.name in ids else depth_of(c.type, None) for c in part.channels]
    types = [{"float64": "double"}.get(name, name) for name in types]
    header.nchannels = len(types)
    header.set_format(types[0])
    if len(set(types)) > 1:
        header.set_format("float")
        header.channelformats = tuple(map(oiio.TypeDesc, types))
    header.channelnames = tuple(channel.name for channel in part.channels)
    has_alpha = part.alpha and (target is EXR or len(types) > 1)
    header.alpha_channel = part.channels.index(part.alpha) if part.alpha and has_alpha else -1
    header.z_channel = -1

    compression = compression or target.kept_compression(part)
    if ids and compression.partition(":")[0] not in EXR.lossless:
        compression = target.default_compression
    header.erase_attribute(_UNTRUE_AFTER_WRITING)
    header.attribute("compression", compression)
    aces_layout = set(types) == {"half"} and set(header.channelnames) <= set("RGBA")
    if compression != "none" or not aces_layout:
        header.erase_attribute("acesImageContainerFlag")
    if not header.get_string_attribute("DateTime"):
        header.attribute("DateTime", "")  # Or today's is stamped, and no two renders are equal.
    if part.bits:
        header.attribute("oiio:BitsPerSample", part.bits)
    if image.straight_alpha:
        header.attribute("oiio:UnassociatedAlpha", 1)
    if target is TIFF:
        header.attribute("tiff:half", 1)
    if target is JPEG:
        header.attribute("jpeg:subsampling", "4:4:4")
    return header
