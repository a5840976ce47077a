"""An image as the planes that an encoder takes."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media import colour
from cleanplate.engine.media.colour import DATA, ColourSpace
from cleanplate.engine.media.conforming import conformed
from cleanplate.engine.media.depth import Floats
from cleanplate.engine.media.formats import MOVIE
from cleanplate.engine.media.movie.codecs import Codec, Encoding
from cleanplate.engine.media.movie.container import explained, pyav
from cleanplate.engine.media.movie.orientation import Orientation
from cleanplate.engine.media.movie.planes import FILTER_REACH, QUARTER_CHROMA, PixelFormat, Planes
from cleanplate.engine.media.movie.reading import MovieFrame
from cleanplate.engine.media.movie.tags import REC709_MATRIX, VIDEO_RANGE, Tags
from cleanplate.engine.media.part import Part
from cleanplate.engine.media.stores import unpatched
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region


@dataclass(frozen=True, eq=False)
class Picture:
    frame: Any
    """PyAV's."""
    codec: Codec
    layout: PixelFormat
    orientation: Orientation
    pixel_aspect: Fraction
    rate: Fraction | None
    source: MovieFrame | None
    """The frame of a movie that it was made from, whose timing and sound it takes."""


def space_to_write(image: Image) -> ColourSpace | None:
    """The space to convert to if none is asked for. So few bits cannot hold linear light."""
    own = image.parts[0].colour
    if image.format == MOVIE.name or not own or own[0].is_alpha or image.colour_space == DATA:
        return None
    return colour.assumed_video() if image.colour_space.is_linear else None


def make_picture(image: Image, encoding: Encoding, space: ColourSpace | None) -> Picture:
    with explained(f"cannot write {encoding.path}"):
        image, stated = conformed(image, MOVIE, None, space)
        part = image.parts[0]
        if not part.colour:
            raise CleanplateError(f"{image.origin} has no RGB or grey")
        source = part.movie_frame
        orientation = source.movie.orientation if source else Orientation()
        natural = _natural_layout(part, orientation, stated)
        codec = encoding.codec_for(source.movie.codec if source else None, natural.bits)
        layout = encoding.layout(codec, natural)
    frame = pyav().VideoFrame(layout.width, layout.height, layout.pixel_format)
    planes = layout.planes_of(frame)
    changed = _changed_pixels(part) if source and not source.movie.layout.is_rgb else None
    if source and changed is not None and layout.matrix == source.movie.layout.matrix:
        _fill(planes, _source_planes(source, layout))
        _replace_changed(planes, part, orientation.stored(changed), layout, orientation)
    else:
        _fill(planes, layout.from_rgb(orientation.stored(_values(part, part.data_window))))
    aspect = part.metadata.get_float_attribute("PixelAspectRatio", 1) if part.metadata else 1
    pixel_aspect = Fraction(aspect or 1).limit_denominator(1000) ** (
        -1 if orientation.swapped else 1
    )
    return Picture(frame, codec, layout, orientation, pixel_aspect, part.frame_rate, source)


def _natural_layout(
    part: Part, orientation: Orientation, stated: ColourSpace | None
) -> PixelFormat:
    """That of the source movie, at this size. For other sources, what every player plays."""
    height, width = part.data_window.shape[:: -1 if orientation.swapped else 1]
    has_alpha = len(part.picture) > len(part.colour)
    tags = Tags.for_space(stated) if stated else Tags()
    if not part.movie_frame:
        return PixelFormat(width, height, 8, QUARTER_CHROMA, has_alpha, False, tags)
    own = part.movie_frame.movie.layout
    if not stated:
        tags = own.tags
        if own.is_rgb:
            tags = replace(tags, matrix=REC709_MATRIX, range=VIDEO_RANGE)
        elif tags.matrix_at(width, height) != own.matrix:
            tags = replace(tags, matrix=own.matrix)
    return PixelFormat(width, height, own.bits, own.steps, has_alpha, False, tags)


def _changed_pixels(part: Part) -> NDArray[np.bool_] | None:
    """None unless the picture is its movie's frame, with at most some patches on it."""
    patches = set()
    for index, channel in enumerate(part.picture):
        store, own = unpatched(channel.store)
        patches |= own
        if store is not part.movie_frame or channel.index != index:
            return None
    source = part.movie_frame
    if not source or len(part.colour) != 3 or part.data_window != source.movie.window:
        return None
    changed = np.zeros(part.data_window.shape, np.bool_)
    for patch in patches:
        changed[patch.rows, patch.columns] = True
    return changed


def _source_planes(source: MovieFrame, layout: PixelFormat) -> Planes:
    """What no node changed never goes through RGB, which would soften its chroma."""
    own = source.movie.layout
    if (own.pixel_format, own.tags.range) == (layout.pixel_format, layout.tags.range):
        return source.planes()
    frame = pyav().VideoFrame(own.width, own.height, own.pixel_format)
    frame.color_range, frame.chroma_location = own.tags.range, own.tags.siting
    _fill(own.planes_of(frame), source.planes())
    return layout.copied_from(frame)


def _replace_changed(
    planes: Planes, part: Part, changed: NDArray[np.bool_], layout: PixelFormat, turn: Orientation
) -> None:
    near = Region.around(changed).grown(FILTER_REACH) & layout.window
    if not near:
        return
    near = Region(near.left - near.left % 2, near.top - near.top % 2, near.right, near.bottom)
    values = turn.stored(_values(part, turn.shown_region(near, part.data_window)))
    rows, columns = changed[near.within(layout.window)].nonzero()
    for number, (plane, new) in enumerate(zip(planes, layout.from_rgb(values), strict=True)):
        across, down = layout.steps if number in (1, 2) else (1, 1)
        at = rows // down, columns // across
        plane[near.top // down :, near.left // across :][at] = new[at]


def _values(part: Part, region: Region) -> Floats:
    """RGB, and then any alpha."""
    values = part.floats(part.picture, region)
    return values if len(part.colour) == 3 else np.dstack([values[..., :1]] * 2 + [values])


def _fill(planes: Planes, samples: Planes) -> None:
    for plane, new in zip(planes, samples, strict=True):
        plane[...] = new
