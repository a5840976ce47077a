"""Enlarges the channels that the network does not see."""

import re

import numpy as np

from cleanplate.engine.media.depth import Floats, Samples, from_float
from cleanplate.engine.media.part import Channel, Part
from cleanplate.engine.values.region import Region
from cleanplate.nodes.vrn_upscale.geometry import Enlargement

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LABEL = re.compile(
    r"z?depth.*|z(back|front)|crypto.*|index.*|labels?"
    r"|(obj|object|mat|material|mtl|prim|instance|render|node|asset)?(ids?|index)"
)
_VECTOR = re.compile(r"(forward|backward)\.([uv])")


def is_label(part: Part, channel: Channel) -> bool:
    """IDs and depths: between two of their values lies nothing that is in the scene."""
    names = [part.name, *channel.name.split(".")]
    if channel.role == "z" and any(
        c.role == "x" and c.layer == channel.layer for c in part.channels
    ):
        names.pop()  # A vector's third component.
    words = [word.lower() for name in names for word in _WORD.findall(name)]
    return channel.type == np.uint32 or any(w == "z" or _LABEL.fullmatch(w) for w in words)


def nearest(samples: Samples, window: Region, enlargement: Enlargement) -> Samples:
    across, left, down, top = enlargement.sampling(window)
    target = enlargement.of(window)
    rows = np.floor(top + 0.5 + down * np.arange(target.height)).astype(np.intp)
    columns = np.floor(left + 0.5 + across * np.arange(target.width)).astype(np.intp)
    return samples.take(columns, 1, mode="clip").take(rows, 0, mode="clip")


def cubic(values: Floats, window: Region, enlargement: Enlargement, density: int = 1) -> Floats:
    """(h, w, n) finite values, kept within the range of their neighbours so that none rings."""
    import cv2

    across, left, down, top = enlargement.sampling(window, density)
    matrix, (height, width) = (
        np.array([[across, 0, left], [0, down, top]]),
        enlargement.of(window).shape,
    )

    def sampled(source: Samples, interpolation: int) -> Floats:
        flags, border = interpolation | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        result = cv2.warpAffine(source, matrix, (width, height), flags=flags, borderMode=border)
        return np.asarray(result, np.float32).reshape(height, width, -1)

    square = np.ones((3, 3), np.uint8)
    result = sampled(values, cv2.INTER_CUBIC)
    np.maximum(result, sampled(cv2.erode(values, square), cv2.INTER_NEAREST), out=result)
    np.minimum(result, sampled(cv2.dilate(values, square), cv2.INTER_NEAREST), out=result)
    return result


def filtered(part: Part, channel: Channel, enlargement: Enlargement) -> Samples:
    """Beside a NaN or inf the nearest value stands, so it covers no more than it did."""
    window = part.data_window
    values = part.floats([channel], window, keep=False)
    finite = np.isfinite(values)
    result = cubic(np.where(finite, values, 0), window, enlargement)
    if not finite.all():
        import cv2

        near = cv2.dilate((~finite).astype(np.uint8), np.ones((5, 5), np.uint8))[..., None]
        held = nearest(values, window, enlargement)
        result = np.where(nearest(near, window, enlargement), held, result)
    if vector := _VECTOR.fullmatch(channel.name):
        result *= enlargement.across if vector[2] == "u" else enlargement.down
    return from_float(result, channel.type, part.bits)
