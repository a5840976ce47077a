"""The demo's shot: the camera drifts along a quay while a balloon crosses it."""

import numpy as np

from cleanplate.api.demo import harbour
from cleanplate.api.demo.harbour import Pixels
from cleanplate.engine.contract.context import Context
from cleanplate.engine.contract.node import Node
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.types import IMAGE

FRAMES = range(1001, 1025)
WIDTH, HEIGHT = 640, 360
SAMPLES = 2
"""A side of each pixel: the shot is drawn larger and averaged, for soft edges."""
RADIUS = 46


class DemoShot(Node):
    """A generated plate, and a matte of the balloon in it."""

    outputs = {"plate": IMAGE, "roto": IMAGE}

    def time_domain(self, inputs: object) -> range:
        return FRAMES

    def render(self, ctx: Context) -> Image:
        import cv2

        time = FRAMES.index(ctx.frame) / (len(FRAMES) - 1)
        roto = ctx.output == "roto"
        picture = np.zeros((HEIGHT * SAMPLES, WIDTH * SAMPLES, 3), np.float32)
        if not roto:
            _film_scenery(picture, time)
        _draw_balloon(picture, WIDTH * (0.86 - 0.7 * time), HEIGHT * (0.5 - 0.16 * time), roto)
        pixels = np.asarray(cv2.resize(picture, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA))
        return Image.from_array(pixels[..., 0], ["A"]) if roto else Image.from_array(pixels)


def _film_scenery(picture: Pixels, time: float) -> None:
    import cv2

    centre = np.array([harbour.WIDTH / 2 + 170 * (time - 0.5), 450 + 12 * np.sin(5 * time)])
    camera = cv2.getRotationMatrix2D(tuple(centre), 1.6 * (time - 0.5), 0.97 + 0.06 * time)
    camera[:, 2] += np.array([WIDTH, HEIGHT]) * SAMPLES / 2 - centre
    cv2.warpAffine(harbour.harbour(), camera, picture.shape[1::-1], picture)


def _draw_balloon(picture: Pixels, centre_x: float, centre_y: float, roto: bool) -> None:
    left, top = (int((at - 1.1 * RADIUS) * SAMPLES) for at in (centre_x, centre_y))
    canvas = picture[top : top + 3 * RADIUS * SAMPLES, left : left + int(2.2 * RADIUS * SAMPLES)]
    rows, columns = np.indices(canvas.shape[:2])
    x = ((columns + left) / SAMPLES - centre_x) / RADIUS
    y = ((rows + top) / SAMPLES - centre_y) / RADIUS
    # A sphere, and the cone that touches it.
    width = np.where(y < 0.6, np.sqrt((1 - y**2).clip(1e-9)), (1.25 - 0.75 * y).clip(1e-9))
    envelope = (abs(x) < width) & (y > -1) & (y < 1.35)
    ropes = (abs(abs(x) - 0.15) < 0.02) & (y > 1.3) & (y < 1.6)
    basket = (abs(x) < 0.18) & (y > 1.58) & (y < 1.82)
    if roto:
        canvas[envelope | ropes | basket] = 1
        return
    turn = np.arcsin((x / width).clip(-1, 1))
    gores = np.where(np.sin(turn * 9)[..., None] > 0, (0.85, 0.03, 0.16), (0.95, 0.9, 0.8))
    light = 0.3 + 0.75 * np.cos(turn + 0.5).clip(0) * (1 - 0.25 * y.clip(0))
    canvas[ropes | basket] = (0.09, 0.04, 0.015)
    canvas[envelope] = (gores * light[..., None])[envelope]
