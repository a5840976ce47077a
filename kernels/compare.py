"""Compares a warped source with its target where both are visible."""

import numpy as np
from numpy import float32, int32, uint64

from cleanplate.kernels.arrays import beside, download, empty, replayed
from cleanplate.kernels.curve import decode, decoded, encoded
from cleanplate.kernels.kernel import Floats, Grid, Scalar, helper, kernel
from cleanplate.kernels.mesh import CELL, expand_rows, mesh_shape
from cleanplate.kernels.planes import between_rows, blur, enlarge, halve, spread, spread_sums

_BLACK = 0.03
"""Relative to the mean. Ratios between levels under this say nothing about the light."""
_ODD_LIGHT = 0.5
"""Stops from the usual change of light at which a place begins to be left out."""
_FEW, _MOST = 0.2, 0.5
"""The shares of agreeing places at which a change of light is ignored, and is believed."""
_WORST = 0.2
"""Differences on the analysis curve count for no more than this."""


@kernel
def _vertex_means(row: int, column: int, target: Grid, source: Grid, both: Grid, out: Grid) -> None:
    n, tr, tg, tb, sr, sg, sb = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for i in range(max(row * CELL - 5, 0), min(row * CELL + 5, int32(both.shape[0])), 2):
        for j in range(max(column * CELL - 5, 0), min(column * CELL + 5, int32(both.shape[1])), 2):
            y, x = uint64(i), uint64(j)
            w = both[y, x]
            n += w
            tr, tg, tb = (
                tr + w * target[0, y, x],
                tg + w * target[1, y, x],
                tb + w * target[2, y, x],
            )
            sr, sg, sb = (
                sr + w * source[0, y, x],
                sg + w * source[1, y, x],
                sb + w * source[2, y, x],
            )
    share = 1.0 / max(n, 1e-6)
    out[0, row, column], out[3, row, column] = tr * share, sr * share
    out[1, row, column], out[4, row, column] = tg * share, sg * share
    out[2, row, column], out[5, row, column] = tb * share, sb * share
    out[6, row, column] = n * 0.04


def fit_light(target: Floats, source: Floats, both: Floats) -> Floats:
    """The linear gain at each vertex, by channel, that lights the source as the target is lit.

    Places whose ratio is unlike the rest, such as shadows and passers-by, are left out.
    """
    measured = _changes_of_light(target, source, both)
    here = download(measured)
    seen = here[:3, here[3] > 0.3]
    if not (count := seen.shape[1]):
        return np.ones_like(measured[:3])
    overall = np.partition(seen, count // 2, axis=1)[:, count // 2, None, None]
    # Light changes most places alike. If few agree, the source shows something else there.
    agreeing = (np.square(seen - overall[..., 0]).sum(axis=0) < _ODD_LIGHT**2).mean()
    belief = count / (count + 1) * np.clip((agreeing - _FEW) / (_MOST - _FEW), 0, 1)
    return _gains(measured, beside(overall * float32(belief), measured))


@replayed
def _changes_of_light(target: Floats, source: Floats, both: Floats) -> Floats:
    """At each vertex: stops by channel, and then the share of pixels that they were measured on."""
    means = empty((7, *mesh_shape(both.shape)), both)
    _vertex_means(means.shape[1:], target, source, both, means)
    levels, support = np.maximum(decode(means[:6], 1.0), 0), means[6:]
    # Black moves with each picture's own level, or a flash would be underestimated.
    levels += _BLACK * (levels * support).sum(axis=(1, 2), keepdims=True) / (support.sum() + 1e-6)
    return np.concatenate([np.log2((levels[:3] + 1e-3) / (levels[3:] + 1e-3)), support])


@replayed
def _gains(measured: Floats, overall: Floats) -> Floats:
    stops = measured[:3] - overall
    typical = measured[3] / np.square(1 + np.square(stops).sum(axis=0) / _ODD_LIGHT**2)
    gains: Floats = np.exp2(overall + spread(stops, typical, 0.4))
    return gains


@helper
def _relit(source: Grid, rows: Grid, channel: int, y: int, x: int) -> Scalar:
    gain = between_rows(rows, channel, (float32(y) + 0.5) * (1.0 / float32(CELL)), x)
    return encoded(decoded(source[y, x], gain), 1.0)


@kernel
def _relight(
    y: int,
    x: int,
    target: Grid,
    both: Grid,
    rows: Grid,
    red: Grid,
    green: Grid,
    blue: Grid,
    out: Grid,
) -> None:
    r, g, b = _relit(red, rows, 0, y, x), _relit(green, rows, 1, y, x), _relit(blue, rows, 2, y, x)
    red[y, x], green[y, x], blue[y, x] = r, g, b
    r, g, b = r - target[0, y, x], g - target[1, y, x], b - target[2, y, x]
    out[y, x] = min((r * r + g * g + b * b) * (1.0 / 3.0), _WORST * _WORST) * both[y, x]


def shadow_on(target: Floats, background: Floats, known: Floats) -> Floats:
    """0..1: where the target is the background, texture and all, only darker."""
    ours, theirs = (np.log(np.maximum(halve(p * known), 0) + 0.02) for p in (target, background))
    ratio = ours - theirs
    grey = ratio.mean(axis=0, keepdims=True)
    both = np.concatenate(
        [grey, ours.mean(axis=0, keepdims=True), theirs.mean(axis=0, keepdims=True)]
    )
    whole = halve(known[None]) > 0.95
    energy = np.zeros_like(both)
    energy[:, 1:] += np.square(np.diff(both, axis=1)) * (whole[:, 1:] & whole[:, :-1])
    energy[..., 1:] += np.square(np.diff(both, axis=2)) * (whole[..., 1:] & whole[..., :-1])
    changed, own, behind = blur(energy, 0.6)
    darker = np.clip(-grey[0] / 0.06 - 1, 0, 1) * (
        np.abs(ratio - grey).max(axis=0) < 0.04 - 0.25 * grey[0]
    )
    shadow = darker * whole[0] * (changed < 0.3 * (own + behind) + 3e-4)
    # A shadow's soft edge fails those tests, so it takes the verdict of what it borders.
    return np.minimum(enlarge(blur(shadow[None], 2.5), known.shape, 2)[0] * 6.0, 1)


def relight_and_judge(
    target: Floats, source: Floats, both: Floats, gains: Floats, doubt: float
) -> Floats:
    """Applies the gains to `source` in place, and returns its mean square error at quarter size.

    The error is carried from where it can be measured to where it cannot. `doubt` is the weight of
    the assumption that an untested source is poor.
    """
    sums = empty((2, *both.shape), both)
    _relight(both.shape, target, both, expand_rows(gains, both.shape[1]), *source, sums[0])
    sums[1] = both
    return _spread_error(sums, doubt)


@replayed
def _spread_error(sums: Floats, doubt: float) -> Floats:
    sums = halve(sums, 2)
    sums[0] += doubt * (_WORST / 2) ** 2
    sums[1] += doubt
    return spread_sums(sums, 2.0)
