"""Enlarges colour and alpha with the network."""

import numpy as np

from cleanplate.engine.inference.runner import LocalModel, run_tiled
from cleanplate.engine.media.depth import Floats, Samples, from_float
from cleanplate.engine.media.part import STRIP_ROWS, Channel
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region
from cleanplate.kernels import curve
from cleanplate.kernels.planes import spread
from cleanplate.kernels.threads import share
from cleanplate.nodes.vrn_upscale.geometry import Enlargement
from cleanplate.nodes.vrn_upscale.layers import cubic, nearest

BRIGHTEST = 1e6
"""On the curve: 42 stops over the exposure. Beyond it, sums of squares would overflow."""


def enlarged_picture(
    image: Image, model: LocalModel, enlargement: Enlargement
) -> dict[Channel, Samples]:
    """The first part's colour and alpha, as they are stored. Channels may share one array."""
    part, window = image.parts[0], image.data_window
    linear = image.linear(window)
    # The network scales with its input, so each frame can have its own exposure and not flicker.
    exposure = curve.exposure_of(linear[::4, ::4])
    large = _through(model, linear, exposure, window, enlargement)
    stored_type = np.result_type(*(channel.type for channel in part.colour))
    colour = np.empty((*large.shape[:2], len(part.colour)), stored_type)

    def store(top: int) -> None:
        rows = slice(top, top + STRIP_ROWS)
        values = image.colour_space.encode(curve.decode(large[rows], exposure))
        if len(part.colour) == 1:
            values = values.mean(axis=2, keepdims=True)
        colour[rows] = from_float(values, stored_type, part.bits)

    share(store, range(0, len(large), STRIP_ROWS))
    result = dict.fromkeys(part.colour, colour)
    if part.alpha and part.alpha not in result:
        alpha = np.nan_to_num(part.floats([part.alpha], window), posinf=1, neginf=0)
        solid = curve.exposure_of(linear[::4, ::4][alpha[::4, ::4, 0] > 0.5])
        alpha = _alpha(alpha, model, exposure / solid, window, enlargement)
        result[part.alpha] = from_float(alpha, part.alpha.type, part.bits)
    return result


def _alpha(
    alpha: Floats, model: LocalModel, exposure: float, window: Region, enlargement: Enlargement
) -> Floats:
    """Treated as the colour is, on the same part of the curve, so that their edges agree."""
    import cv2

    square = np.ones((3, 3), np.uint8)
    low, high = (
        nearest(limit(alpha, square)[..., None], window, enlargement)
        for limit in (cv2.erode, cv2.dilate)
    )
    if alpha.min() == alpha.max():
        return low
    large = _through(model, alpha.repeat(3, axis=2), exposure, window, enlargement)
    return curve.decode(large.mean(axis=2, keepdims=True), exposure).clip(low, high)


def _through(
    model: LocalModel, linear: Floats, exposure: float, window: Region, enlargement: Enlargement
) -> Floats:
    """(h, w, 3) enlarged values, still on the curve. NaN and inf take their neighbours' colour."""
    planes = curve.encode(linear.transpose(2, 0, 1), exposure)
    finite = np.isfinite(planes).all(axis=0)
    planes = np.where(finite, planes, 0).clip(-BRIGHTEST, BRIGHTEST)
    if not finite.all():
        planes = spread(planes, np.asarray(finite, np.float32))
    large = np.empty((model.scale * window.height, model.scale * window.width, 3), np.float32)
    run_tiled(model, planes, large.transpose(2, 0, 1))
    if enlargement.across == enlargement.down == model.scale:
        return large
    return cubic(large, window, enlargement, model.scale)
