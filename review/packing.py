"""Pictures as data URLs: a page that is opened from disk may read the pixels of no others.

page/pixels.js unpacks them.
"""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

BLOCK = 8
"""The side of a JPEG block. Each is scaled to its own peak, which gives 8 bits any range."""
_PEAK_OF_ONE, _PEAKS_IN_A_DOUBLING = 216, 12
_LARGEST = 65504
_JPEG_QUALITY = 95


def on_curve(linear: Floats) -> Floats:
    """A square root up to white, as a display has, and a logarithm above it. NaN becomes 0."""
    curved = np.fmax(linear, 0)
    np.minimum(curved, _LARGEST, out=curved)
    return np.arcsinh(np.sqrt(curved, out=curved), out=curved)


def pack_colour(curved: Floats) -> dict[str, str]:
    """(h, w, 3) values from `on_curve`."""
    import cv2

    below, right = (-side % BLOCK for side in curved.shape[:2])
    padded = cv2.copyMakeBorder(curved, 0, below, 0, right, cv2.BORDER_REPLICATE)
    rows = padded.reshape(len(padded) // BLOCK, BLOCK, -1)
    peaks = rows.max(axis=1).reshape(len(rows), -1, BLOCK * 3).max(axis=2)
    codes = np.ceil(np.log2(peaks.clip(1e-9)) * _PEAKS_IN_A_DOUBLING + _PEAK_OF_ONE).clip(0, 255)
    scales = 255 * np.exp2((_PEAK_OF_ONE - codes) / _PEAKS_IN_A_DOUBLING)
    rows *= scales.repeat(BLOCK * 3, axis=1)[:, None]
    settings = [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY]
    settings += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    shares = cv2.cvtColor(cv2.convertScaleAbs(padded), cv2.COLOR_RGB2BGR)
    return {"shares": _url("jpeg", shares, settings), "peaks": pack_plane(codes)}


def pack_plane(codes: NDArray[Any]) -> str:
    """(h, w) whole numbers from 0 to 255, without loss."""
    return _url("png", codes.astype(np.uint8), [])


def _url(kind: str, samples: NDArray[Any], settings: list[int]) -> str:
    import cv2

    _, encoded = cv2.imencode(f".{kind}", samples, settings)
    return f"data:image/{kind};base64,{base64.b64encode(encoded.data).decode()}"
