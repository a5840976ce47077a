"""What each file format that we write can hold."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media.depth import StoredType
from cleanplate.engine.media.part import Part

if TYPE_CHECKING:
    from OpenImageIO import ImageSpec

Depth = Literal["uint8", "uint10", "uint12", "uint16", "uint32", "half", "float"]


@dataclass(frozen=True)
class Format:
    name: str
    """As OpenImageIO calls it."""
    extensions: tuple[str, ...]
    depths: tuple[Depth, ...]
    """The first is for samples of a depth that the format lacks."""
    lossless: tuple[str, ...]
    lossy: tuple[str, ...]
    default_compression: str

    @property
    def matte_depth(self) -> Depth | None:
        """For a matte, where the format does not take floats as they come."""
        if self in (EXR, MOVIE):
            return None
        return "uint16" if "uint16" in self.depths else "uint8"

    def check_depth(self, depth: str) -> None:
        if depth not in self.depths:
            raise CleanplateError(self._lacks("depth", depth, self.depths))

    def check_compression(self, compression: str) -> None:
        """OpenImageIO would silently use another in place of one that it does not know."""
        method, _, level = compression.partition(":")
        if method not in self.lossless + self.lossy or (level and not level.isdecimal()):
            raise CleanplateError(
                self._lacks("compression", compression, self.lossless + self.lossy)
            )

    def kept_compression(self, part: Part) -> str:
        """The part's own, unless saving with that would lose something."""
        method = compression_of(part)
        exact_pxr24 = method == "pxr24" and all(c.type != np.float32 for c in part.channels)
        keep = method in self.lossless or (exact_pxr24 and method in self.lossy)
        return method if keep else self.default_compression

    def _lacks(self, what: str, asked: str, choices: tuple[str, ...]) -> str:
        return f"{self.extensions[0]} has no {what} '{asked}'; choose from {', '.join(choices)}"


EXR = Format(
    "openexr",
    (".exr", ".sxr", ".mxr"),
    ("half", "float"),
    ("none", "rle", "zips", "zip", "piz", "htj2k32", "htj2k256"),
    ("pxr24", "b44", "b44a", "dwaa", "dwab"),
    "zip",
)
DPX = Format(
    "dpx", (".dpx",), ("uint10", "uint8", "uint12", "uint16", "float"), ("none",), (), "none"
)
TIFF = Format(
    "tiff",
    (".tif", ".tiff"),
    ("uint16", "uint8", "uint10", "uint12", "uint32", "half", "float"),
    ("none", "lzw", "zip", "packbits"),
    (),
    "zip",
)
PNG = Format("png", (".png",), ("uint16", "uint8"), ("zip",), (), "zip")
JPEG = Format("jpeg", (".jpg", ".jpeg"), ("uint8",), (), ("jpeg",), "jpeg:98")
MOVIE = Format(
    "movie",
    (".mov", ".mp4", ".m4v"),
    ("float", "half", "uint8", "uint10", "uint12", "uint16"),
    (),
    (),
    "",
)
"""Its depths are those that reach the encoder unconverted. What it stores is up to the codec."""
FORMATS = (EXR, DPX, TIFF, PNG, JPEG, MOVIE)


def is_movie(path: Path) -> bool:
    return path.suffix.lower() in MOVIE.extensions


def format_of(path: Path) -> Format:
    for candidate in FORMATS:
        if path.suffix.lower() in candidate.extensions:
            return candidate
    choices = ", ".join(candidate.extensions[0] for candidate in FORMATS)
    raise CleanplateError(f"cannot write {path}: its name must end in one of {choices}, .mp4")


def depth_of(stored_type: StoredType, bits: int | None) -> str:
    if stored_type.kind == "u" and bits in (10, 12):
        return f"uint{bits}"
    return {"float16": "half", "float32": "float"}.get(stored_type.name, stored_type.name)


def storage_of(depth: str) -> tuple[StoredType, int | None]:
    """The type that holds a depth, and how many of its bits are used, if not all."""
    if depth in ("uint10", "uint12"):
        return np.dtype(np.uint16), int(depth[4:])
    return np.dtype({"float": "float32", "uint": "uint32", "int": "int32"}.get(depth, depth)), None


def compression_of(part: Part) -> str:
    if part.metadata is None:
        return ""
    return part.metadata.get_string_attribute("compression").partition(":")[0]


def is_top_down(header: ImageSpec) -> bool:
    """Whether it is stored as scan lines, from the top."""
    order = header.get_string_attribute("openexr:lineOrder", "increasingY")
    return order == "increasingY" and not header.tile_width


def erase_attributes(header: ImageSpec, pattern: str) -> None:
    """OpenImageIO's own patterns have no alternatives."""
    for name in [attribute.name for attribute in header.extra_attribs]:
        if re.fullmatch(pattern, name):
            header.erase_attribute(name)


def rings(part: Part, file_format: str) -> bool:
    """Whether its compression leaves ripples beside edges."""
    lossy = compression_of(part) in ("jpeg", "dwaa", "dwab")
    return lossy or file_format in (JPEG.name, MOVIE.name, "webp")
