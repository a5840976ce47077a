"""What a program that hosts us relies on."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import numpy as np
import pytest

from cleanplate.api import (
    Cancelled,
    Graph,
    GraphError,
    NodeError,
    remove_arrays,
    track_arrays,
    upscale_arrays,
)

from support.shots import FIRST, PAINT, Shot, decibels, disc, display, pan

HOSTED = """
import gc, json, locale, logging, os, random, signal, sys, threading, warnings
import cv2, numba, numpy as np, OpenImageIO as oiio, torch

def state():
    return {
        "environment": dict(os.environ),
        "folder": (os.getcwd(), os.listdir()),
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "hooks": (sys.excepthook, threading.excepthook, sys.stdout, sys.stderr, list(sys.path)),
        "interpreter": (sys.getrecursionlimit(), sys.getswitchinterval(), gc.get_threshold()),
        "locale": locale.setlocale(locale.LC_ALL),
        "logging": (list(logging.root.handlers), logging.root.level, logging.getLoggerClass()),
        "warnings": list(warnings.filters),
        "threads": threading.enumerate(),
        "random": (random.getstate(), np.random.get_state()[1].tobytes()),
        "numpy": (np.geterr(), np.get_printoptions(), np.float32(1e-39) * np.float32(1)),
        "torch": (torch.get_num_threads(), torch.is_grad_enabled(), torch.get_rng_state().tolist()),
        "opencv": (cv2.getNumThreads(), cv2.useOptimized()),
        "oiio": [oiio.get_int_attribute(name) for name in ("threads", "exr_threads")],
    }

torch.set_num_threads(3)
before = state()
from cleanplate.api import remove_arrays, track_arrays, upscale_arrays
frames = np.random.default_rng(0).integers(0, 255, (1, 64, 96, 3), np.uint8).repeat(3, axis=0)
mattes = track_arrays(frames, "1=box:30,20,50,40", method="flow")
upscale_arrays(remove_arrays(frames, mattes)[:1], 2)
after = state()
print(json.dumps([name for name in before if before[name] != after[name]]))
"""


def painted(truth, matte):
    return np.where(matte[..., None] > 0, np.float32(PAINT), truth)


def test_arrays_give_what_files_give(tmp_path):
    shot = Shot(tmp_path, pan(6), disc())
    cleaned = remove_arrays(shot.frames, shot.mattes, first=FIRST, grow=1)
    np.testing.assert_array_equal(cleaned, shot.clean(grow=1))


def test_eight_bit_frames_come_back_as_they_were_outside_the_matte():
    truth = np.stack(pan(8))
    frames = (display(painted(truth, disc())).clip(0, 1) * 255).astype(np.uint8)
    given = frames.copy()
    cleaned = remove_arrays(frames, disc() > 0)
    assert (cleaned.dtype, cleaned.shape) == (np.uint8, frames.shape)
    np.testing.assert_array_equal(cleaned[:, disc() == 0], frames[:, disc() == 0])
    np.testing.assert_array_equal(frames, given)
    assert decibels((cleaned[4] / 255) ** 2.2, truth[4], disc()) > 30


def test_tracking_and_upscaling_take_arrays():
    mattes = [disc(60 + 4 * t) for t in range(4)]
    frames = np.stack([painted(*pair) for pair in zip(pan(4), mattes, strict=True)])
    tracked = track_arrays(frames, "1=box:46,42,75,71", method="flow")
    assert np.abs(tracked - mattes).sum() < 0.15 * np.sum(mattes)
    small = frames[:1, :32, :32].astype(np.float16)
    large = upscale_arrays(small, 2)
    assert (large.dtype, large.shape) == (np.float16, (1, 64, 64, 3))


def test_a_graph_of_files_can_be_fed_arrays_and_sees_them_change(tmp_path):
    graph = Graph()
    graph.add("roto", "Reader", path="missing.####.exr")
    graph.add("grown", "Matte", {"mattes": ["roto"]}, grow=1)
    mattes = np.zeros((2, 5, 5), np.float32)
    graph.feed("roto", mattes, first=11)
    with graph.open() as session:
        key = session.key("grown", 12)
    mattes[1, 2, 2] = 1
    assert graph.arrays("grown").sum(axis=(1, 2)).tolist() == [0, 5]
    with graph.open() as session:
        assert session.key("grown", 12) != key
    with pytest.raises(NodeError, match="roto, frame 13: it has frames 11-12 only"):
        graph.arrays("grown", 13)
    with pytest.raises(GraphError, match="cannot be saved"):
        graph.save(tmp_path / "g.yaml")


@pytest.mark.parametrize(
    ("frames", "masks", "message"),
    [
        (np.zeros((8, 8)), np.zeros((8, 8)), "is no image"),
        ([], np.zeros((8, 8)), "it has no frames"),
        (np.zeros((8, 8, 3)), np.zeros((8, 8)), "the plate is 3x8"),
        (np.zeros((2, 8, 9, 3)), np.zeros((8, 8)), "is 8x8, but"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(frames, masks, message):
    with pytest.raises(GraphError, match=message):
        remove_arrays(frames, masks)


def test_two_graphs_render_at_once_and_one_is_cancelled_alone():
    shots = [painted(np.stack(pan(5, seed=seed)), disc()) for seed in (1, 2)]
    together, cancel = Barrier(3, timeout=120), Event()

    def render(frames, cancel=None):
        def progress(state):
            if (state.stage, state.done) == ("grain", 1):
                together.wait()
                cancel and cancel.set()

        return remove_arrays(frames, disc(), progress=progress, cancel=cancel, threads=2)

    with ThreadPoolExecutor(3) as pool:
        stopped = pool.submit(render, shots[0], cancel)
        results = list(pool.map(render, shots))
    assert isinstance(stopped.exception(), Cancelled)
    np.testing.assert_array_equal(results, [remove_arrays(frames, disc()) for frames in shots])


def test_the_host_process_is_left_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setenv("CLEANPLATE_CACHE", str(tmp_path))
    ran = subprocess.run(
        [sys.executable, "-c", HOSTED], capture_output=True, text=True, cwd=tmp_path
    )
    assert ran.stderr == ""
    assert json.loads(ran.stdout) == []
