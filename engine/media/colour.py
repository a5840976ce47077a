"""Colour spaces, through OpenColorIO. No config is loaded until something needs one."""

import os
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media.depth import Floats, Samples, StoredType, to_float

if TYPE_CHECKING:
    from OpenImageIO import ColorConfig

_BUILT_IN_CONFIG = "ocio://studio-config-v4.0.0_aces-v2.0_ocio-v2.5"


def config_identity() -> str:
    """Changes when the colour config does. Loads nothing."""
    location = _config_location()
    if not os.path.isfile(location):
        return location
    status = Path(location).stat()
    return f"{location} {status.st_size} {status.st_mtime_ns}"


def _config_location() -> str:
    return os.environ.get("OCIO") or _BUILT_IN_CONFIG


def has_own_config() -> bool:
    return _config_location() != _BUILT_IN_CONFIG


def config() -> ColorConfig:
    return _load_config(_config_location(), config_identity())


@lru_cache(maxsize=4)
def _load_config(location: str, identity: str) -> ColorConfig:
    from OpenImageIO import ColorConfig

    loaded = ColorConfig(location)
    if problem := loaded.geterror():
        raise CleanplateError(f"cannot load the colour config {location}, from $OCIO: {problem}")
    return loaded


@dataclass(frozen=True)
class ColourSpace:
    name: str
    linear_name: str
    """The scene-linear space that nodes see its pixels in: itself, if it is linear or data."""
    assumed: bool = field(default=False, compare=False)
    """Neither the file nor the user named it."""

    @property
    def is_linear(self) -> bool:
        return self.name == self.linear_name

    @property
    def linear(self) -> ColourSpace:
        return self if self.is_linear else ColourSpace(self.linear_name, self.linear_name)

    def decodes_quickly(self, stored_type: StoredType) -> bool:
        """If not, `decode` is best called once for a frame, and its result kept."""
        return self.is_linear or _decoding_table(self, stored_type, config_identity()) is not None

    def decode(self, stored: Samples, out: Floats | None = None) -> Floats:
        """Scene-linear values of (h, w, 3) stored samples."""
        if self.is_linear:
            return to_float(stored, out)
        if out is None:
            out = np.empty(stored.shape, np.float32)
        table = _decoding_table(self, stored.dtype, config_identity())
        if table is None:
            out[...] = convert(to_float(stored), self.name, self.linear_name)
        else:
            table.take(stored.view(f"u{stored.itemsize}"), out=out, mode="wrap")
        return out

    def encode(self, linear: Floats) -> Floats:
        return convert(linear, self.linear_name, self.name)

    def as_rec709(self, linear: Floats) -> Floats:
        """Its scene-linear values in the primaries of a monitor, if the config knows both."""
        target = find_space("lin_rec709_scene", _LINEAR_REC709)
        known = target and find_space(self.linear_name)
        return convert(linear, self.linear_name, target.name) if target and known else linear


DATA = ColourSpace("data", "data")
_LINEAR_REC709 = "Linear Rec.709 (sRGB)"


def assumed_linear() -> ColourSpace:
    """A studio's working space or, as OpenEXR specifies, Rec.709 primaries."""
    if has_own_config():
        return assumed_space("scene_linear")
    return ColourSpace(_LINEAR_REC709, _LINEAR_REC709, assumed=True)


def assumed_srgb() -> ColourSpace:
    return assumed_space("srgb_rec709_scene", "sRGB", "texture_paint", "color_picking")


def assumed_video() -> ColourSpace:
    return assumed_space("g24_rec709_scene", "g24_rec709", "srgb_rec709_scene", "color_picking")


def assumed_log() -> ColourSpace:
    return assumed_space("compositing_log")


def assumed_space(*names: str) -> ColourSpace:
    if space := find_space(*names):
        return replace(space, assumed=True)
    raise CleanplateError(
        f"the colour config {_config_location()} has no '{names[0]}'; set colour_space"
    )


def find_space(*names: str) -> ColourSpace | None:
    """The first of these names, aliases or roles that the config knows."""
    spaces = config()
    known = spaces.getColorSpaceNames()
    name = next((found for name in names if (found := spaces.resolve(name)) in known), None)
    if name is None:
        return None
    if spaces.isData(name):
        return DATA
    if spaces.isColorSpaceLinear(name):
        return ColourSpace(name, name)
    # Keeping the primaries keeps colours in gamut, and lets a table do the decoding.
    gamut = spaces.get_color_interop_id(name).split("_")[1:2]
    for candidate in (*(f"lin_{primaries}_scene" for primaries in gamut), "scene_linear"):
        if (linear := spaces.resolve(candidate)) in known:
            return ColourSpace(name, linear)
    raise CleanplateError(f"the colour config {_config_location()} has no scene_linear role")


def named_space(name: str) -> ColourSpace:
    """The space that a user asked for."""
    if space := find_space(name):
        return space
    known = {known.lower(): known for known in config().getColorSpaceNames()}
    close = [key for key in known if name.lower() in key]
    close += get_close_matches(name.lower(), known)
    hint = f"; did you mean '{known[close[0]]}'?" if close else ""
    raise CleanplateError(f"no colour space '{name}' in the config {_config_location()}{hint}")


def convert(rgb: Floats, source: str, target: str) -> Floats:
    """(h, w, 3) values in another space, unclamped. Data is never converted."""
    if source == target or DATA.name in (source, target) or not rgb.size:
        return rgb
    import OpenImageIO as oiio

    converted = oiio.ImageBufAlgo.colorconvert(
        oiio.ImageBuf(np.ascontiguousarray(rgb)),
        source,
        target,
        unpremult=False,
        colorconfig="" if _default_config_serves(source, target) else _config_location(),
        nthreads=1,
    )
    if converted.has_error:
        raise CleanplateError(f"cannot convert {source} to {target}: {converted.geterror()}")
    return np.asarray(converted.get_pixels(oiio.FLOAT), np.float32)


def _default_config_serves(*names: str) -> bool:
    """OpenImageIO keeps its default config, but loads any other again for each conversion."""
    from OpenImageIO import ColorConfig

    default, location = ColorConfig.default_colorconfig(), _config_location()
    if has_own_config():
        return default.configname() == location and _first_identity(location) == config_identity()
    # Its built-in config is a subset of ours.
    known = default.getColorSpaceNames()
    return default.configname() == "ocio://default" and all(name in known for name in names)


@cache
def _first_identity(location: str) -> str:
    return config_identity()


@lru_cache(maxsize=16)
def _decoding_table(space: ColourSpace, stored_type: StoredType, identity: str) -> Floats | None:
    """The linear value of every code, if there are few, and one curve decodes each channel."""
    if stored_type.itemsize > 2 or stored_type.kind not in "uf":
        return None
    codes = np.arange(256**stored_type.itemsize, dtype=f"u{stored_type.itemsize}")
    values = to_float(codes.view(stored_type)[None, :, None]).ravel()
    finite = np.isfinite(values)
    mixed = np.dstack([codes, codes[::-1], np.roll(codes, len(codes) // 3)])
    decoded = convert(np.where(finite, values, 0)[mixed], space.name, space.linear_name)
    table = decoded[0, :, 0]
    one_curve = np.allclose(table[mixed], decoded, rtol=1e-5, atol=1e-6)
    return np.where(finite, table, values) if one_curve else None
