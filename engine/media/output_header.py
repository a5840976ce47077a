"""The header of a file to be written: the source's, less what the write makes untrue."""

import re
from typing import TYPE_CHECKING

import numpy as np

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media.formats import (
    EXR,
    JPEG,
    TIFF,
    Format,
    compression_of,
    depth_of,
    erase_attributes,
)
from cleanplate.engine.media.part import Part
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region

if TYPE_CHECKING:
    from OpenImageIO import ImageSpec

# A copied mip-map header over a single level gives a corrupt file.
_ABOUT_LAYOUT = (
    "textureformat|openexr:(levelmode|roundingmode|chunkCount|dwaCompressionLevel)"
    "|oiio:(miplevels|RowsPerChunk|BitsPerSample|UnassociatedAlpha)"
    "|tiff:(Compression|ColorSpace|PhotometricInterpretation)|CompressionQuality"
)
_ABOUT_PIXELS = re.compile("thumbnail_.*|oiio:(SHA-1|ConstantColor|AverageColor)")
_OIIO_TYPES = {"float64": "double", "uint32": "uint", "int32": "int"}
_BLIND_TO_TYPE = ("none", "rle", "zips", "zip", "piz")


def output_header(image: Image, part: Part, target: Format, compression: str | None) -> ImageSpec:
    import OpenImageIO as oiio

    header = oiio.ImageSpec() if part.metadata is None else part.metadata.copy()
    data, display = part.data_window, part.display_window
    if target not in (EXR, TIFF) or target.name != image.format:
        header.tile_width = header.tile_height = 0
    if target is not EXR and data == display:
        data = display = Region(0, 0, data.width, data.height)
    header.roi = oiio.ROI(data.left, data.right, data.top, data.bottom)
    header.roi_full = oiio.ROI(display.left, display.right, display.top, display.bottom)

    ids = disguised_ids(part)
    types = ["float" if c.name in ids else depth_of(c.type, None) for c in part.channels]
    types = [_OIIO_TYPES.get(name, name) for name in types]
    header.nchannels = len(types)
    header.set_format(types[0])
    if len(set(types)) > 1:
        header.set_format("float")
        header.channelformats = tuple(map(oiio.TypeDesc, types))
    header.channelnames = tuple(channel.name for channel in part.channels)
    has_alpha = part.alpha and (target is EXR or len(types) > 1)
    header.alpha_channel = part.channels.index(part.alpha) if part.alpha and has_alpha else -1
    header.z_channel = -1

    compression = _compression(part, target, compression)
    erase_attributes(header, f"{_ABOUT_LAYOUT}|{_ABOUT_PIXELS.pattern}")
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


def keeps_header(part: Part, compression: str | None) -> bool:
    """Whether all that its EXR header says would still be true."""
    if part.metadata is None or _compression(part, EXR, compression) != compression_of(part):
        return False
    names = (attribute.name for attribute in part.metadata.extra_attribs)
    return compression_of(part) in EXR.lossless and not any(map(_ABOUT_PIXELS.fullmatch, names))


def disguised_ids(part: Part) -> list[str]:
    """OpenImageIO rounds 32-bit IDs through float when a part has other types as well.

    So their bits are written as float channels, and their type is put right afterwards.
    """
    ids = [channel.name for channel in part.channels if channel.type == np.uint32]
    return ids if len(ids) < len(part.channels) else []


def _compression(part: Part, target: Format, asked: str | None) -> str:
    compression = asked or target.kept_compression(part)
    if (ids := disguised_ids(part)) and compression.partition(":")[0] not in _BLIND_TO_TYPE:
        if asked:
            raise CleanplateError(
                f"{asked} compression would damage the IDs in {', '.join(ids)}; "
                f"choose from {', '.join(_BLIND_TO_TYPE)}"
            )
        return target.default_compression
    return compression
