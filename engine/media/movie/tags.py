"""A movie's colour tags, by their numbers in ITU-T H.273."""

from dataclasses import dataclass

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media import colour
from cleanplate.engine.media.colour import ColourSpace

UNSPECIFIED = 2
RGB_MATRIX, REC709_MATRIX, _REC601_MATRIX, _REC2020_MATRIX = 0, 1, 6, 9
VIDEO_RANGE, FULL_RANGE = 1, 2
LEFT_SITING = 1

_REC2020_PRIMARIES = 9
_RED_AND_BLUE_IN_LUMA = {
    1: (0.2126, 0.0722),
    4: (0.30, 0.11),
    5: (0.299, 0.114),
    6: (0.299, 0.114),
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
}
_SPACES = {
    (1, 1): "g24_rec709",
    (1, 4): "g22_rec709_scene",
    (1, 8): "lin_rec709_scene",
    (1, 13): "srgb_rec709_scene",
    (9, 8): "lin_rec2020_scene",
    (9, 16): "pq_rec2020_display",
    (9, 18): "hlg_rec2020_display",
    (12, 13): "srgb_p3d65_scene",
    (12, 16): "pq_p3d65_display",
}
"""By primaries and transfer."""


@dataclass(frozen=True)
class Tags:
    primaries: int = UNSPECIFIED
    transfer: int = UNSPECIFIED
    matrix: int = REC709_MATRIX
    range: int = VIDEO_RANGE
    siting: int = LEFT_SITING

    @classmethod
    def for_space(cls, space: ColourSpace) -> Tags:
        for (primaries, transfer), name in _SPACES.items():
            if colour.find_space(name) == space:
                wide = primaries == _REC2020_PRIMARIES
                return cls(primaries, transfer, _REC2020_MATRIX if wide else REC709_MATRIX)
        return cls()

    def space(self) -> ColourSpace:
        name = _SPACES.get((self.primaries, self.transfer))
        return (colour.find_space(name) if name else None) or colour.assumed_video()

    def matrix_at(self, width: int, height: int) -> int:
        """Where none is stated, players go by the size."""
        if self.matrix not in (UNSPECIFIED, RGB_MATRIX):
            return self.matrix
        return REC709_MATRIX if max(width, height) > 1024 else _REC601_MATRIX


def luma_weights(matrix: int) -> tuple[float, float, float]:
    if matrix not in _RED_AND_BLUE_IN_LUMA:
        raise CleanplateError(f"its colour matrix, number {matrix} of H.273, is not supported")
    red, blue = _RED_AND_BLUE_IN_LUMA[matrix]
    return red, 1 - red - blue, blue
