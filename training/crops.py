"""Squares of the training pictures, cut where the network is, so that a GPU is not kept waiting."""

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from cleanplate.api import CleanplateError
from cleanplate.training.library import Half, Library, widened

BLOCK = 8
"""Squares are rated on a grid of this spacing, and then moved by less than it."""


class Crops:
    """Cut at one of `zooms` times the side, and reduced to it. Busy squares are drawn most."""

    def __init__(self, library: Library, side: int, zooms: tuple[float, ...]) -> None:
        self.side = side
        pictures = [_at_least(picture, side + 2 * BLOCK) for picture in library.pictures]
        self.pictures = [torch.from_numpy(picture) for picture in pictures]
        blocks = [_busyness(picture) for picture in pictures]
        places = {span: _places(blocks, span) for span in (round(side * zoom) for zoom in zooms)}
        self.places = [(span, found) for span, found in places.items() if len(found)]
        if not self.places:
            raise CleanplateError(f"found no square of {side} pixels that is free of masks and NaN")

    def batch(self, rng: np.random.Generator, count: int, device: torch.device) -> Tensor:
        """(count, 3, side, side)."""
        if self.pictures[0].device != device:
            self.pictures = [picture.to(device) for picture in self.pictures]
        span, places = self.places[rng.integers(len(self.places))]
        chosen = places[(len(places) * rng.power(3, count)).astype(int)].astype(int)
        corners = BLOCK * chosen[:, 1:] + rng.integers(BLOCK, size=(count, 2))
        squares = [
            self.pictures[index][top : top + span, left : left + span]
            for index, (top, left) in zip(chosen[:, 0].tolist(), corners.tolist(), strict=True)
        ]
        cut = torch.stack(squares).permute(0, 3, 1, 2).float()
        if span == self.side:
            return cut
        reduced: Tensor = functional.interpolate(cut, self.side, mode="bicubic", antialias=True)
        return reduced


def _at_least(picture: Half, side: int) -> Half:
    short = [(0, max(side - length, 0)) for length in picture.shape[:2]]
    return np.pad(picture, [*short, (0, 0)], "symmetric") if np.any(short) else picture


def _busyness(picture: Half) -> NDArray[np.float32]:
    """The contrast within each whole block, which is NaN if any of it is hidden."""
    green = torch.from_numpy(widened(picture[..., 1]))[None]
    mean, square = (functional.avg_pool2d(plane, BLOCK)[0] for plane in (green, green.square()))
    return (square - mean.square()).abs().sqrt().numpy()


def _places(blocks: list[NDArray[np.float32]], span: int) -> NDArray[np.int16]:
    """The picture, row and column of every square that hides nothing, the busiest last."""
    reach = -(-span // BLOCK) + 1
    places, ratings = [], []
    for index, busyness in enumerate(blocks):
        planes = np.dstack([np.nan_to_num(busyness), np.isnan(busyness)])
        totals = cv2.integral(planes, sdepth=cv2.CV_64F)
        totals = totals[reach:] - totals[:-reach]
        totals = totals[:, reach:] - totals[:, :-reach]
        rows, columns = np.nonzero(totals[..., 1] == 0)
        places.append(np.stack([np.full_like(rows, index), rows, columns], 1).astype(np.int16))
        ratings.append(totals[rows, columns, 0])
    return np.concatenate(places)[np.argsort(np.concatenate(ratings), kind="stable")]
