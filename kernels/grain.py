"""Measures a plate's grain, and gives a fill the grain that it lacks.

Everything here is on the analysis curve, where grain varies least with brightness.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy import float32, sqrt

from cleanplate.kernels.arrays import empty
from cleanplate.kernels.kernel import Floats, Grid, kernel
from cleanplate.kernels.noise import white_noise
from cleanplate.kernels.planes import blur, weighted
from cleanplate.kernels.sampling import between, mix

BLOCK = 16
MARGIN = 16
"""Pixels around a piece of a fill that its new grain depends on."""

_KNOTS = 9
_SIZES = np.linspace(0.2, 1.6, 29)
_COARSEST = 1.35
"""What looks like grain this coarse is the picture itself."""
_CARRIED = 0.7
"""The most of the grain's power that is left in a fill after resampling and blending."""


@dataclass(frozen=True, eq=False)
class Grain:
    levels: Floats
    """(3, 2): each channel's darkest and brightest level measured."""
    strength: Floats
    """(3, knots): the standard deviation at evenly spaced levels between those."""
    size: float
    """The Gaussian blur that gives white noise the grain's correlation between pixels."""
    mixing: Floats
    """(3, 3): turns independent noise into noise correlated as the channels are."""


@cache
def _impulse(size: float) -> Floats:
    impulse = np.zeros((1, 15, 15), float32)
    impulse[0, 7, 7] = 1
    return blur(impulse, size)[0]


def _neighbour_correlation(blocks: Floats) -> float:
    def along(one: Floats, other: Floats) -> float32:
        # Compression leaves blocks that are exactly flat.
        return float32((one * other).sum() / max(np.square(one).sum(), 1e-30))

    across = along(blocks[..., 1:], blocks[..., :-1])
    return float(across + along(blocks[..., 1:, :], blocks[..., :-1, :])) / 2


@cache
def _correlations() -> list[float]:
    return [_neighbour_correlation(_impulse(float(size))) for size in _SIZES]


def _without(blocks: Floats, patterns: Floats) -> Floats:
    """Removes from each block what is explained by its pattern."""
    amount = (blocks * patterns).sum(axis=(-2, -1), keepdims=True)
    energy = np.square(patterns).sum(axis=(-2, -1), keepdims=True)
    rest: Grid = blocks - amount / (energy + float32(1e-12)) * patterns
    return rest


def _flattened(blocks: Floats) -> Floats:
    ramp = np.broadcast_to(np.arange(BLOCK, dtype=float32) - (BLOCK - 1) / 2, (BLOCK, BLOCK))
    return _without(_without(blocks - blocks.mean(axis=(-2, -1), keepdims=True), ramp), ramp.T)


def _unexplained(change: Floats, both: Floats) -> Floats:
    """Takes from two frames' difference what a change of place, light or blur accounts for."""
    patterns = [both]
    for axis in (2, 3):
        slope = both
        for order in range(1, 5):
            slope = np.gradient(slope, axis=axis)
            patterns += [slope] * (order != 3)
    flat = _flattened(np.stack(patterns, axis=2)).reshape(*both.shape[:2], len(patterns), -1)
    gram = flat @ flat.swapaxes(2, 3)
    gram += np.eye(len(patterns), dtype=float32) * (1e-4 * gram + 1e-12)
    amounts = np.linalg.solve(gram, flat @ change.reshape(*both.shape[:2], -1, 1))
    rest: Floats = change - (amounts.swapaxes(2, 3) @ flat).reshape(change.shape)
    return rest * (1 - len(patterns) / BLOCK**2) ** -0.5  # Each took its share of the grain.


def measure_grain(blocks: Floats, partners: Floats | None) -> Grain | None:
    """From (n, 3, BLOCK, BLOCK) samples and, if there are any, the same places on another frame.

    Texture is in both frames and grain is not, so their difference tells the two apart.
    """
    samples = _flattened(blocks)
    # Chosen by coarse contrast, which grain hardly affects, so weak grain is not favoured.
    coarse = samples.reshape(-1, 3, 4, BLOCK // 4, 4, BLOCK // 4).mean(axis=(3, 5))
    contrast, level = np.square(coarse).mean(axis=(1, 2, 3)), blocks.mean(axis=(2, 3))
    bands = np.array_split(level.mean(axis=1).argsort(kind="stable"), max(len(blocks) // 24, 1))
    plain = np.concatenate(
        [band[contrast[band].argsort(kind="stable")[: len(band) // 3 + 1]] for band in bands]
    )
    samples, level = samples[plain], level[plain]
    if partners is not None:
        change = _flattened(blocks[plain] - partners[plain]) * float32(0.5**0.5)
        change = _unexplained(change, blocks[plain] + partners[plain])
        steadier = np.square(change).sum(axis=(1, 2, 3)) < 1.5 * np.square(samples).sum(
            axis=(1, 2, 3)
        )
        samples[steadier] = change[steadier]
    deviation = np.sqrt(np.square(samples).sum(axis=(2, 3)) / (BLOCK * BLOCK - 4))
    overall = deviation.mean(axis=1)
    if not np.median(overall) > 1e-4:
        return None
    # Grain is everywhere, so what far exceeds the quietest blocks is texture or motion.
    ceiling = (1.4 if partners is None else 2.0) * np.quantile(overall[overall > 1e-4], 0.05)
    quiet = overall <= ceiling
    samples, level, deviation = samples[quiet], level[quiet], deviation[quiet]
    levels = np.stack([level.min(axis=0), level.max(axis=0) + 1e-3], axis=1)
    strength = np.stack([_by_level(level[:, c], deviation[:, c], *levels[c]) for c in range(3)])
    typical = deviation.mean(axis=1) <= 1.3 * np.median(deviation.mean(axis=1))
    unit = (samples / (deviation[..., None, None] + float32(1e-9)))[typical]
    size = float(
        _SIZES[np.abs(np.subtract(_correlations(), _neighbour_correlation(unit))).argmin()]
    )
    if size >= _COARSEST:
        return None
    covariance = np.einsum("nayx,nbyx->ab", unit, unit) / unit[:, 0].size
    mixing = np.linalg.cholesky(covariance + 1e-3 * np.eye(3))
    mixing /= np.linalg.norm(mixing, axis=1, keepdims=True)
    return Grain(levels, strength, size, mixing.astype(float32))


def _by_level(level: Floats, deviation: Floats, low: float, high: float) -> Floats:
    """A running median, which blocks with texture or a passer-by do not move."""
    order = deviation.argsort(kind="stable")
    distance = np.abs(level[order] - np.linspace(low, high, _KNOTS)[:, None])
    width = np.maximum(np.sort(distance, axis=1)[:, : min(len(level), 12)][:, -1:], 0.02)
    running = np.exp(-np.square(distance / width)).cumsum(axis=1)
    return deviation[order][(running >= running[:, -1:] / 2).argmax(axis=1)]


@kernel
def _split(
    channel: int,
    y: int,
    x: int,
    picture: Grid,
    sums: Grid,
    levels: Grid,
    table: Grid,
    fine: Grid,
    strength: Grid,
) -> None:
    base = sums[channel, y, x] / max(sums[3, y, x], 1e-6)
    share = (base - levels[channel, 0]) / (levels[channel, 1] - levels[channel, 0])
    low, high, part = between(share * float32(_KNOTS - 1), _KNOTS)
    strength[channel, y, x] = mix(table[channel, low], table[channel, high], part) + 1e-7
    fine[channel, y, x] = picture[channel, y, x] - base


@kernel
def _renew(
    channel: int,
    y: int,
    x: int,
    fine: Grid,
    strength: Grid,
    power: Grid,
    noise: Grid,
    mixing: Grid,
    base_share: float,
    amount: float,
    picture: Grid,
) -> None:
    # Where detail is no stronger than grain, it is the sources' grain. That would freeze.
    present = power[0, y, x] / max(power[1, y, x], 1e-6)
    keep = sqrt(max(1.0 - 1.5 * _CARRIED / max(present, 1e-6), 0.0))
    lacking = sqrt(1.0 - _CARRIED * mix(base_share, float32(1.0), keep * keep))
    fresh = mixing[channel, 0] * noise[0, y, x] + mixing[channel, 1] * noise[1, y, x]
    fresh += mixing[channel, 2] * noise[2, y, x]
    change = lacking * strength[channel, y, x] * fresh - (1.0 - keep) * fine[channel, y, x]
    picture[channel, y, x] += amount * change


def regrain(
    picture: Floats, wanted: Floats, grain: Grain, corner: tuple[int, int], seed: int, amount: float
) -> None:
    """Renews the grain of a (3, h, w) picture in place. Only wanted pixels count."""
    split = min(0.8 + grain.size, 1.6)
    fine, strength = empty((2, *picture.shape), picture)
    sums = blur(weighted(picture, wanted), split)
    _split(picture.shape, picture, sums, grain.levels, grain.strength, fine, strength)
    shape = _impulse(grain.size)
    norm = float(np.square(shape).sum())
    base = blur(shape[None], split)[0]
    base_share, fine_share = (float(np.square(part).sum()) / norm for part in (base, shape - base))
    relative = np.square(fine / strength)
    present = np.minimum((relative[0] + relative[1] + relative[2]) / (3 * fine_share), 50)
    power = blur(weighted(present[None], wanted), 1.6)
    noise = white_noise(wanted, *corner, seed)
    if grain.size > 0.25:
        noise = blur(noise, grain.size)
    mixing = grain.mixing / float32(norm**0.5)
    _renew(picture.shape, fine, strength, power, noise, mixing, base_share, float(amount), picture)
