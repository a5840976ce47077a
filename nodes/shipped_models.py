"""The shipped networks as nodes declare them, each with plausible inputs of any size."""

import numpy as np

from cleanplate.engine.inference.declared import DeclaredModel
from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.trained import trained


def _picture(height: int, width: int, shift: float = 0) -> Floats:
    """Colour on the curve: soft waves and hard edges, moved `shift` pixels to the left."""
    y, x = np.ogrid[:height, :width]
    picture = np.full((3, height, width), 0.45, np.float32)
    rng = np.random.default_rng(0)
    for length, sharpness in ((90, 1), (53, 12), (31, 1), (23, 6), (11, 1), (5, 1)):
        angle, tint = rng.uniform(0, np.pi), rng.uniform(0.02, 0.06, (3, 1, 1))
        along = (x + shift) * np.cos(angle) + y * np.sin(angle)
        picture += tint * np.tanh(sharpness * np.sin(2 * np.pi * along / length))
    return picture


def _visible(height: int, width: int, shift: float = 0) -> Floats:
    """One plane, with a round hole `shift` pixels to the right of its middle."""
    y, x = np.ogrid[:height, :width]
    distance = np.hypot(x - width / 2 - shift, y - height / 2)
    return np.asarray(distance > min(height, width) / 5, np.float32)[None]


def _small_picture(height: int, width: int) -> list[Floats]:
    return [_picture(height, width)]


def _frame_pair(height: int, width: int) -> list[Floats]:
    visible = _visible(height, width)
    return [np.concatenate([_picture(height, width, at)[:1], visible]) for at in (0, 3)]


def _meshes(rows: int, columns: int) -> list[Floats]:
    references = trained("mesh", None).completer.references
    window = [
        [4 * _picture(rows, columns, at)[:2] - at, _visible(rows, columns, at)]
        for at in range(-references, references + 1)
    ]
    return [np.stack([np.concatenate(planes) for planes in window])]


def _candidates(height: int, width: int) -> list[Floats]:
    picture, visible = _picture(height, width), _visible(height, width)
    others = [_picture(height, width, at) - picture for at in (-1, 1, 0)]
    trusts = [_visible(height, width, at) for at in (-9, 9)]
    planes = [*trusts, 0 * visible, np.maximum(*trusts), visible, 1 - visible]
    return [np.concatenate([picture, *others, *planes])]


def _clip(height: int, width: int) -> list[Floats]:
    picture = _picture(height, width)
    clip = [np.concatenate([picture, _visible(height, width)])]
    for at in (-1, -2, -3, -4, -5, 1, 2, 3, 4, 5):
        shown = _visible(height, width, 3 * at)
        clip.append(np.concatenate([(_picture(height, width, at / 4) - picture) * shown, shown]))
    return [np.stack(clip)]


UPSCALERS = {
    "upscale2": DeclaredModel(lambda: trained("upscale2", None), _small_picture, 3e-3),
    "upscale4": DeclaredModel(lambda: trained("upscale4", None), _small_picture, 3e-3),
}
ESTIMATOR = {
    "mesh.estimator": DeclaredModel(lambda: trained("mesh", None).estimator, _frame_pair, 1e-2)
}
COMPLETER = {
    "mesh.completer": DeclaredModel(lambda: trained("mesh", None).completer, _meshes, 1e-3)
}
POLISHER = {"polish": DeclaredModel(lambda: trained("polish", None), _candidates, 1e-3)}
INPAINTER = {"inpaint": DeclaredModel(lambda: trained("inpaint", None), _clip, 1e-3)}
