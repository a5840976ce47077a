"""How a file's header says which colour space it is in."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cleanplate.engine.media import colour
from cleanplate.engine.media.colour import DATA, ColourSpace
from cleanplate.engine.media.formats import DPX, EXR, Format, erase_attributes

if TYPE_CHECKING:
    from OpenImageIO import ImageSpec

_TAGS = (
    "oiio:ColorSpace|oiio:Gamma|colorInteropID|chromaticities|adoptedNeutral|CICP|ICCProfile.*"
    "|acesImageContainerFlag|Exif:ColorSpace|dpx:Transfer|dpx:Colorimetric"
)
_SRGB = "srgb_rec709_scene"
_ICC_PROFILES = {"P3": "srgb_p3d65_scene", "Adobe RGB": "g22_adobergb_scene"}
_OTHER_PRIMARIES = "linear, with its file's own primaries"


def detect_space(path: Path, file_format: str, header: ImageSpec) -> ColourSpace:
    """From the header, else the file rules of $OCIO, else what such a file usually is."""
    tag = header.get_string_attribute("oiio:ColorSpace")
    # OpenImageIO reports sRGB for most 8-bit formats, whatever the file says.
    if tag and (tag != _SRGB or file_format == EXR.name) and (space := colour.find_space(tag)):
        return space
    if file_format == EXR.name and (primaries := header.getattribute("chromaticities")):
        return _linear_with(primaries)
    has_rule = colour.has_own_config() and not colour.config().filepathOnlyMatchesDefaultRule(
        str(path)
    )
    if has_rule:
        return colour.named_space(colour.config().getColorSpaceFromFilepath(str(path)))
    if file_format == EXR.name or str(header.format) in ("half", "float", "double"):
        return colour.assumed_linear()
    if file_format in (DPX.name, "cineon"):
        if "709" in header.get_string_attribute("dpx:Transfer"):
            return colour.assumed_video()
        if str(header.format) != "uint8":
            return colour.assumed_log()
    profile = header.get_string_attribute("ICCProfile:profile_description")
    for word, name in _ICC_PROFILES.items():
        if word in profile and (space := colour.find_space(name)):
            return space
    return colour.assumed_srgb()


def _linear_with(primaries: tuple[float, ...]) -> ColourSpace:
    config = colour.config()
    for name in config.getColorSpaceNames():
        if config.get_color_interop_id(name).startswith("lin_"):
            known = config.get_chromaticities(name)
            if known and np.allclose(known, primaries, atol=1e-3):
                return ColourSpace(name, name)
    return ColourSpace(_OTHER_PRIMARIES, _OTHER_PRIMARIES)


def retag(header: ImageSpec, space: ColourSpace, file_format: Format) -> None:
    """Replaces what the header says about colour. A guess is not written down as a fact."""
    erase_attributes(header, _TAGS)
    if space == DATA:
        if file_format is EXR:
            header.attribute("colorInteropID", "data")
    elif file_format is DPX and space == colour.assumed_log():
        header.attribute("dpx:Transfer", "Logarithmic")
    elif file_format is DPX and space == colour.assumed_video() != colour.assumed_srgb():
        header.attribute("dpx:Transfer", "ITU-R 709-4")
    elif not space.assumed and space.name != _OTHER_PRIMARIES:
        config = colour.config()
        header.attribute("oiio:ColorSpace", config.get_color_interop_id(space.name) or space.name)
        primaries = config.get_chromaticities(space.name)
        if file_format is EXR and space.is_linear and primaries:
            header.attribute("chromaticities", "float[8]", tuple(primaries))
