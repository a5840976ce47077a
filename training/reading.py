"""Reads a folder of stills and sequences, or one shot, into a library."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from cleanplate.api import CleanplateError, Graph
from cleanplate.api.mattes import add_matte
from cleanplate.kernels import curve
from cleanplate.training.library import Half, Library, Picture, narrowed

EXTENSIONS = (".exr", ".dpx", ".cin", ".tif", ".tiff", ".png", ".jpg", ".jpeg")
PIXELS = 350_000_000
"""All pictures together are held to this many, which is 2 GB."""
MOST_PICTURES = 2500
SHORTEST_SHOT = 8
SHOT_SIDE = 480
"""Motion is learnt at the size at which it is solved."""


def read_folder(folder: Path, for_motion: bool) -> Library:
    """Numbered files are a sequence for as long as each looks like the one before."""
    if not folder.is_dir():
        raise CleanplateError(f"{folder} is not a folder")
    paths = sorted(
        (p for p in folder.rglob("[!.]*") if p.suffix.lower() in EXTENSIONS and p.is_file()),
        key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(12), str(path)),
    )
    if not paths:
        raise CleanplateError(f"{folder} holds no {', '.join(EXTENSIONS)} file")
    frames = ((re.sub(r"\d+(?=\.\w+$)", "#", str(path)), _read_still(path)) for path in paths)
    told: set[str] = set()

    def is_news(record: logging.LogRecord) -> bool:
        """Each file has its own Reader, and one note for each assumed colour space is enough."""
        about = re.sub(r"assuming .*? is ", "", record.getMessage())
        # Numbered files are read singly on purpose.
        news = about not in told and " is one still;" not in about
        told.add(about)
        return news

    log = logging.getLogger("cleanplate")
    log.addFilter(is_news)
    try:
        return _library(frames, len(paths), folder, for_motion)
    finally:
        log.removeFilter(is_news)


def read_shot(
    plate: Path,
    masks: Sequence[Path],
    colour_space: str | None,
    for_motion: bool,
    mask_channel: str | None = None,
) -> Library:
    """What the masks cover is dropped as it is read."""
    graph = Graph()
    graph.add("plate", "Reader", path=plate, colour_space=colour_space)
    add_matte(graph, "mask", masks, channel=mask_channel)
    with graph.open(device="cpu") as session:

        def visible(frame: int | None) -> Picture:
            image = session.pull("plate", frame)
            linear: Picture = image.linear(image.data_window)
            if masks:
                matte = session.pull("mask", frame)
                matte.check_size(image.display_window, image.origin)
                linear[matte.over(image.data_window) > 0] = np.nan
            return linear

        frames: Sequence[int | None] = session.frames("plate") or [None]
        return _library((("", visible(f)) for f in frames), len(frames), plate, for_motion, True)


def _read_still(path: Path) -> Picture:
    graph = Graph()
    image = graph.pull(graph.add("data", "Reader", path=path), threads=1, device="cpu")
    linear: Picture = image.linear(image.data_window)
    return linear


def _library(
    frames: Iterable[tuple[str, Picture]],
    count: int,
    origin: Path,
    for_motion: bool,
    one_shot: bool = False,
) -> Library:
    if count > MOST_PICTURES:
        raise CleanplateError(f"{origin} has {count} pictures, and the limit is {MOST_PICTURES}")
    shots: list[list[Half]] = []
    for run in _runs(frames, PIXELS // count, for_motion, one_shot):
        if len(run) < SHORTEST_SHOT:
            shots += [[picture] for picture in run]
        else:
            shots.append([_reduced(p, SHOT_SIDE) for p in run] if for_motion else run)
    if not any(np.isfinite(picture).any() for shot in shots for picture in shot):
        raise CleanplateError(f"{origin} has no visible pixel to learn from")
    return Library(shots)


def _runs(
    frames: Iterable[tuple[str, Picture]], allowance: int, for_motion: bool, one_shot: bool
) -> Iterator[list[Half]]:
    """Pictures that follow each other, through the curve at the exposure of the first."""
    run: list[Half] = []
    last_kind, last_thumbnail, exposure = None, np.zeros(0, np.float32), 1.0
    for name, linear in frames:
        linear[~np.isfinite(linear).all(axis=2)] = np.nan
        kind, thumbnail = (name, linear.shape), _thumbnail(linear)
        if kind != last_kind or not (one_shot or thumbnail @ last_thumbnail > 0.7):
            yield run
            run, exposure = [], curve.exposure_of(linear[::4, ::4])
        last_kind, last_thumbnail = kind, thumbnail
        picture = narrowed(curve.encode(linear, exposure).clip(-1e4, 1e4))
        height, width = picture.shape[:2]
        if (share := (allowance / (height * width)) ** 0.5) < 1:
            if for_motion:
                picture = _reduced(picture, int(share * max(height, width)))
            else:
                top, left = (int(side * (1 - share) / 2) for side in (height, width))
                picture = picture[top : height - top, left : width - left].copy()
        run.append(picture)
    yield run


def _thumbnail(linear: Picture) -> Picture:
    """Of zero mean and unit length, so that the product of two is their correlation."""
    grey = np.sqrt(np.abs(np.nan_to_num(linear[::4, ::4, 1])))
    small = cv2.resize(grey, (24, 16), interpolation=cv2.INTER_AREA).ravel()
    small = small - small.mean()
    return np.asarray(small / (np.linalg.norm(small) + 1e-12), np.float32)


def _reduced(picture: Half, side: int) -> Half:
    zoom = side / max(picture.shape[:2])
    if zoom >= 1:
        return picture
    size = [max(round(length * zoom), 1) for length in picture.shape[1::-1]]
    small = cv2.resize(picture.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    return small.astype(np.float16)
