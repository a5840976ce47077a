"""A shot made of photographs: a backdrop, nearer layers and moving cut-outs, lit and filmed."""

from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from cleanplate.training.footage.bending import Bend, depth, ripple
from cleanplate.training.footage.paths import Camera, Matrix, Path, Wander, log_uniform, similarity
from cleanplate.training.footage.shapes import Piece, blob, centred, figure, roaming
from cleanplate.training.library import Library, Picture, grain


@dataclass(frozen=True)
class Layer:
    """A texture that is mirrored for ever, and cut to `piece` if there is one."""

    texture: Picture
    path: Path
    piece: Piece | None = None
    opacity: float = 1
    bend: Bend | None = None


class Scene:
    """Any moment can be rendered, and time 0 is the middle of the action."""

    def __init__(
        self,
        rng: np.random.Generator,
        library: Library,
        height: int,
        width: int,
        rigid: bool = False,
    ) -> None:
        self.shape = height, width
        self.rng, self.library = rng, library
        camera = Camera(rng, height)
        self.layers = [Layer(self._texture(3 * height // 2, 3 * width // 2), camera)]
        if rng.random() < 0.15:  # Water and reflections: two motions in one place.
            drift = roaming(rng, height, width, 1)
            texture = self._texture(height, width)
            self.layers.append(Layer(texture, lambda time: camera(time) @ drift(time), None, 0.3))
        for _ in range(rng.choice([0, 0, 1, 2, 3])):
            self._add_near_layer(camera)
        for _ in range(rng.choice([0, 1, 1, 1, 1, 1, 1, 2])):
            self._add_subject(camera)
        if not rigid:
            self._bend(camera)
        self.shutter = rng.choice([0, rng.uniform(0.1, 0.6)])
        self.gains = [Wander(rng, speed) for speed in (log_uniform(rng, 3e-4, 6e-3), 5e-4, 5e-4)]
        self.defocus = float(rng.choice([0, 0, rng.uniform(0.4, 1.2)]))
        self.grain = grain(rng, height + 32, width + 32, log_uniform(rng, 0.001, 0.015))

    def _texture(self, height: int, width: int) -> Picture:
        return self.library.texture(self.rng, height, width)

    def _bend(self, camera: Camera) -> None:
        """No real backdrop is flat, water and leaves never rest, and subjects turn."""
        rng, backdrop = self.rng, self.layers[0]
        if rng.random() < 0.25:
            bend = ripple(rng, backdrop.texture, log_uniform(rng, 0.2, 1.2))
        else:
            bend = depth(rng, backdrop.texture, camera)
        self.layers[0] = replace(backdrop, bend=bend)
        for index, layer in enumerate(self.layers):
            if layer.piece and layer.texture.shape[0] < self.shape[0]:
                bend = ripple(rng, layer.texture, log_uniform(rng, 0.1, 1))
                self.layers[index] = replace(layer, bend=bend)

    def _add_near_layer(self, camera: Camera) -> None:
        """A pole, a rail or a bush."""
        rng, (height, width) = self.rng, self.shape
        thin, round_ = height * rng.uniform(0.015, 0.1), height * rng.uniform(0.15, 0.5)
        size = [(thin, height), (2 * width, 2 * thin), (round_, round_)][rng.integers(3)]
        outline = blob(rng, *size) + rng.uniform(-0.55, 0.55, 2) * (width, height)
        path = partial(camera, nearness=log_uniform(rng, 1.1, 2.2))
        self.layers.append(Layer(self._texture(height, height), path, Piece(outline, path)))

    def _add_subject(self, camera: Camera) -> None:
        """The camera follows most subjects, so they hold their place in the frame."""
        rng, (height, width) = self.rng, self.shape
        own = roaming(rng, height, width, log_uniform(rng, 0.5, 4))
        path: Path = own if rng.random() < 0.75 else lambda time: camera(time) @ own(time)
        radius = np.sqrt(height * width) * rng.uniform(0.07, 0.22)
        texture = self._texture(height // 2, height // 2) * rng.uniform(0.4, 1.3)
        if rng.random() < 0.7:  # Coats and cars are mostly of one colour, unlike a photograph.
            own_colour = rng.uniform(0.05, 0.9) * np.exp(rng.normal(0, 0.2 * rng.random(), 3))
            pattern = (texture - texture.mean((0, 1))) * rng.uniform(0.3, 1)
            texture = np.abs(pattern + own_colour).astype(np.float32)
        pieces = figure(rng, radius, path)
        if rng.random() < 0.35:
            shade = blob(rng, 1.4 * radius, 0.3 * radius) + radius * np.array(
                [rng.normal(0, 0.6), 1]
            )
            black = np.zeros((2, 2, 3), np.float32)
            self.layers.append(Layer(black, path, Piece(shade, path), rng.uniform(0.2, 0.7)))
        for piece in pieces:
            shifted = np.roll(texture, rng.integers(height), axis=0)
            self.layers.append(Layer(shifted, piece.path, piece))

    def render(self, time: float) -> Picture:
        picture = np.zeros((*self.shape, 3), np.float32)
        for layer in self.layers:
            self._paint(picture, layer, time)
        if self.defocus:
            cv2.GaussianBlur(picture, (0, 0), self.defocus, picture)
        level, warmth, tint = (gain(time) for gain in self.gains)
        cv2.transform(picture, np.diag(np.exp(level + np.array([warmth, tint, -warmth]))), picture)
        top, left = np.random.default_rng(round(time * 100) % 2**32).integers(32, size=2)
        picture += self.grain[top : top + self.shape[0], left : left + self.shape[1]]
        return picture

    def motion(self, start: float, end: float) -> Picture:
        """The true (x, y) displacement of every pixel from one moment to another, if rigid."""
        pixels = np.indices(self.shape, np.float32)[::-1].transpose(1, 2, 0).copy()
        motion = np.zeros_like(pixels)
        for layer in self.layers:
            here, there = self._placement(layer, start), self._placement(layer, end)
            owned = self._coverage(layer, here) * layer.opacity > 127
            motion[owned] = (cv2.transform(pixels, (there @ np.linalg.inv(here))[:2]) - pixels)[
                owned
            ]
        return motion

    def _placement(self, layer: Layer, time: float) -> Matrix:
        return centred(*self.shape) @ layer.path(time)

    def _coverage(self, layer: Layer, placement: Matrix) -> NDArray[np.uint8]:
        canvas = np.full(self.shape, 0 if layer.piece else 255, np.uint8)
        if layer.piece:
            layer.piece.draw(canvas, placement)
        return canvas

    def _paint(self, picture: Picture, layer: Layer, time: float) -> None:
        placement = self._placement(layer, time)
        smear = self.shutter * (self._placement(layer, time + 1) - placement)[:2, 2]
        streak = tuple(int(min(abs(length), 12) / 2 + 0.5) * 2 + 1 for length in smear)
        coverage = cv2.blur(self._coverage(layer, placement), streak)
        left, top, width, height = cv2.boundingRect(coverage)
        if not width:
            return
        box = slice(top, top + height), slice(left, left + width)
        to_box = (
            similarity(-left, -top) @ placement @ np.linalg.inv(centred(*layer.texture.shape[:2]))
        )
        texture = layer.bend(time) if layer.bend else layer.texture
        colour = cv2.warpAffine(texture, to_box[:2], (width, height), borderMode=cv2.BORDER_REFLECT)
        alpha = coverage[box].astype(np.float32) * (layer.opacity / 255)
        picture[box] = cv2.blendLinear(cv2.blur(colour, streak), picture[box], alpha, 1 - alpha)
