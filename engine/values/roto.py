"""Between mattes and images, however the roto was saved. No colour transform is applied."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media.depth import Floats, Samples, to_float
from cleanplate.engine.media.formats import rings
from cleanplate.engine.media.part import Channel, Part, runs
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.levels import at_full_scale, with_true_black
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.region import Region

_BORDER = 3
_JPEG_BLOCK = 8
_RINGING = 0.25
"""The most that a lossy codec is taken to overshoot, as a share of the edge beside it."""
_NOISE_FLOOR = 3.5 / 255
_LEAST_BLACK = 0.01
"""A photograph has less pure black than this, and a matte has more."""


def matte_of(image: Image, channel: str | None = None) -> Matte:
    """From a named channel or layer, or else from the first part's alpha or colour."""
    if channel is not None:
        located = [image.locate(name) for name in image.expand_channels([channel])]
        part = located[0][0]
        return _from_layer(image, replace(part, channels=tuple(c for p, c in located if p is part)))
    main = image.parts[0]
    usual = main.picture
    if not usual:
        raise _ambiguous(image, "has no alpha, RGB or grey", image.channels)
    matte = _from_layer(image, replace(main, channels=usual))
    others = [name for name in image.channels if image.locate(name)[1] not in usual]
    if matte.region or not others or _brightest(image, main, usual).region:
        return matte
    if drawn := [name for name in others if matte_of(image, name).region]:
        raise _ambiguous(image, "is black except in other channels", drawn)
    return matte


def picture_of(mattes: Mapping[str, Matte], plate: Image | None = None) -> Image:
    """Mattes as float channels, with the plate's windows and metadata if there is one."""
    first = next(iter(mattes.values()))
    if plate is None:
        window = first.display_window | first.region
        blank = np.broadcast_to(np.float32(0), window.shape)
        plate = Image.from_array(blank, data_window=window, display_window=first.display_window)
    image = plate.with_only({}, first.region, data=True)
    for name, matte in mattes.items():  # Each is held only where it is not zero.
        region = matte.region or Region(0, 0, 1, 1)
        image = image.with_channels({name: matte.over(region)}, region, np.float32)
    return replace(image, nbytes=sum(matte.nbytes for matte in mattes.values()))


def _ambiguous(image: Image, problem: str, names: Sequence[str]) -> CleanplateError:
    return CleanplateError(
        f"{image.origin} {problem}; name the matte's channel: {', '.join(names)}"
    )


def _from_layer(image: Image, layer: Part) -> Matte:
    """Alpha, unless it is flat and so says nothing that the other channels do not."""
    alphas = [channel for channel in layer.channels if channel.is_alpha][:1]
    others = [channel for channel in layer.channels if channel not in alphas]
    if not (alphas and others):
        return _brightest(image, layer, layer.channels)
    alpha = _brightest(image, layer, alphas)
    opaque = alpha.region == layer.data_window and _is_opaque(alpha.alpha)
    if alpha.region and not opaque:
        return alpha
    colour = _brightest(image, layer, others)
    values = colour.over(layer.data_window)
    black, white = (np.count_nonzero(values == level) / values.size for level in (0, 1))
    if opaque and alpha.region & layer.display_window == layer.display_window:
        return colour if black > _LEAST_BLACK or white > 0.5 else alpha
    # A rectangle cropped to its bounds, or no alpha. The colour may be a plate or a solid.
    return colour if black and white and black + white > 0.5 else alpha


def _is_opaque(alpha: Floats) -> bool:
    """A resize or a lossy save leaves a solid alpha just short of 1, and softens its border."""
    inner = alpha[_BORDER:-_BORDER, _BORDER:-_BORDER]
    return bool((inner if inner.size else alpha).min() > 0.98)


def _brightest(image: Image, part: Part, channels: Sequence[Channel]) -> Matte:
    blocks = [part.stored(run, part.data_window, keep=False) for run in runs(channels)]
    if len({block.dtype for block in blocks}) > 1:
        blocks = [to_float(block) for block in blocks]
    planes = [block[..., index] for block in blocks for index in range(block.shape[2])]
    values = _greatest(planes)
    if image.has_palette and any((plane != values).any() for plane in planes):
        values = values > 0  # The colours of a palette are labels, not amounts.
    lossy = rings(part, image.format)
    if not lossy:  # There, a lone code of 1 is noise.
        values = at_full_scale(values)
    matte = Matte.from_array(values, part.data_window, part.display_window, image.origin)
    matte = with_true_black(matte)
    if matte.region and lossy and not channels[0].is_alpha:
        alpha = _without_ringing(matte.over(region := matte.region.grown(1) & part.data_window))
        return Matte.from_array(alpha, region, part.display_window, image.origin)
    return matte


def _greatest(planes: Sequence[Samples]) -> Samples:
    greatest = planes[0]
    # Positive halves sort as their bits do, and numpy is far quicker on integers.
    comparable = np.int16 if greatest.dtype == np.float16 else greatest.dtype
    for plane in planes[1:]:
        greatest = np.fmax(greatest.view(comparable), plane.view(comparable)).view(plane.dtype)
    return greatest


def _without_ringing(alpha: Floats) -> Floats:
    """Ringing is in proportion to the edge in its block, so a broad, soft edge survives."""
    import cv2

    block = np.ones((2 * _JPEG_BLOCK - 1,) * 2, np.uint8)
    noise = np.maximum(
        _RINGING * (cv2.dilate(alpha, block) - cv2.erode(alpha, block)), _NOISE_FLOOR
    )
    return np.where(alpha < noise, 0, np.where(alpha > 1 - noise, 1, alpha)).astype(np.float32)
