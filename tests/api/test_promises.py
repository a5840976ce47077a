"""What every removal guarantees."""

import shutil
from threading import Event

import cv2
import numpy as np
import pytest

from cleanplate.api import Cancelled, GraphError, remove_graph
from cleanplate.engine.cache.memory import MemoryCache

from support.files import attributes_of, header, noise, pixels_of, planes_of, save, save_parts
from support.shots import FIRST, Shot, decibels, disc, pan, save_frames

ODD = (97, 163)


def files_of(shot):
    return {file.name: file.read_bytes() for file in sorted(shot.output.parent.iterdir())}


def busy_shot(folder, paint=(0.9, 0.02, 0.7), count=20):
    """Grain, a passer-by, a moving hole and one that is never uncovered."""
    random, frames = np.random.default_rng(0), pan(count, (1.5, 0.3))
    for t, frame in enumerate(frames):
        frame[disc(20 + 7 * t, 70, 12) > 0] *= 3
        frame += 0.004 * random.standard_normal(frame.shape, np.float32)
    mattes = [np.maximum(disc(), disc(160 - 1.5 * t, 25 - 0.3 * t, 9)) for t in range(count)]
    return Shot(folder, frames, mattes, paint)


def test_all_but_the_matte_reaches_the_output_unchanged(tmp_path):
    shot = Shot(tmp_path, pan(4, size=ODD), disc(80, 50, 12, ODD))
    for t, frame in enumerate(shot.frames):
        main = np.dstack([frame, noise((*ODD, 2), seed=t)]).astype(np.float16)
        main[3, 4:7, 0] = np.nan, np.inf, -0.0
        other = noise((*ODD, 1), np.float32, seed=t)
        first = header(main, [*"RGBA", "Z"], name="beauty", owner="Ann", compression="piz")
        second = header(other, ["id"], name="ids")
        save_parts(tmp_path / f"plate.{FIRST + t}.exr", [(main, first), (other, second)])
    shot.graph(grow=2, feather=2).render()
    plate, clean = tmp_path / "plate.1002.exr", tmp_path / "out" / "clean.1002.exr"
    outside = disc(80, 50, 17, ODD) == 0
    for part in (0, 1):
        assert attributes_of(clean, part) == attributes_of(plate, part)
        for name, plane in planes_of(clean, part).items():
            where = outside if name in "RGB" else np.s_[:]
            assert plane[where].tobytes() == planes_of(plate, part)[name][where].tobytes()
    assert not np.array_equal(pixels_of(clean)[50, 80], pixels_of(plate)[50, 80])


def test_an_odd_sized_hdr_plate_keeps_its_highlights_and_negative_values(tmp_path):
    truth = [frame**4 * 3000 - 2 for frame in pan(14, size=ODD)]
    hole = disc(80, 50, 14, ODD)
    clean = Shot(tmp_path, truth, hole, paint=np.nan).clean()
    assert np.isfinite(clean).all()
    found, wanted = (np.array(frames)[:, hole > 0] for frames in (clean, truth))
    assert found.min() < -1 < 100 < found.max()
    assert np.median(np.abs(found - wanted) / (np.abs(wanted) + 2)) < 0.03


def test_nan_and_inf_beside_the_hole_do_not_spread(tmp_path):
    frames = pan(12)
    for t, frame in enumerate(frames):
        frame[48 + t, 105:130:4] = np.nan, np.inf, -np.inf
    shot = Shot(tmp_path, frames, disc())
    assert shot.scores().min() > 34


def test_a_bright_motion_blurred_wire_leaves_no_trace(tmp_path):
    truth, mattes, frames = pan(8, size=ODD), [], []
    for t, frame in enumerate(truth):
        line = cv2.line(np.zeros(ODD, np.float32), (0, 20 + 3 * t), (162, 60 + 3 * t), 1.0, 2)
        mattes.append(cv2.blur(cv2.blur(line, (1, 3)), (1, 3)).round(4))
        frames.append(frame + mattes[-1][..., None] * (400 - frame))
    shot = Shot(tmp_path, truth, mattes)
    shot.plate = save_frames(tmp_path, "plate", frames)
    clean = shot.clean()
    assert decibels(clean[4], truth[4], mattes[4]) > 36
    assert np.max(clean) < 1.2 * np.max(truth)


@pytest.mark.parametrize("stops", [-4, 4])
def test_exposure_does_not_change_the_result(tmp_path, stops):
    shot = busy_shot(tmp_path / "as shot", count=6)
    moved = Shot(tmp_path / "moved", [frame * 2.0**stops for frame in shot.truth], shot.mattes)
    assert decibels(moved.clean()[3] / 2.0**stops, shot.clean()[3], shot.mattes[3]) > 50


def test_nothing_under_a_matte_or_holdout_influences_the_fill(tmp_path):
    post = disc(105, 45, 9)
    results = []
    for name, paint in (("dark", 0.0), ("wild", noise((112, 176, 3), np.float32) * 1e4)):
        shot = busy_shot(tmp_path / name, paint)
        frames = [np.where(post[..., None] > 0, np.float32(paint), f) for f in shot.frames]
        shot.plate = save_frames(shot.folder, "plate", frames)
        clean = shot.clean(holdouts=save(shot.folder / "post.exr", post, ["A"]))
        results.append(np.array(clean)[:, post == 0])
    assert np.array_equal(*results)


def test_a_frame_is_the_same_bytes_however_it_is_rendered(tmp_path):
    shot = busy_shot(tmp_path)
    shot.graph().render(threads=1, cache=tmp_path / "first")
    whole = files_of(shot)
    for chunks, options in (
        ([None], {"threads": 1, "cache": tmp_path / "first"}),
        ([None], {"threads": 5, "cache": tmp_path / "threads", "memory": 3 << 20}),
        (["1018-1020", "1001-1017x2", "1002-1016x2"], {"cache": tmp_path / "chunks"}),
    ):
        shutil.rmtree(shot.output.parent)
        for frames in chunks:
            shot.graph().render(frames, **options)
        assert files_of(shot) == whole


def test_what_is_held_in_memory_follows_the_budget_and_not_the_shot(tmp_path, monkeypatch):
    held, keep = [], MemoryCache._keep

    def watch(cache, *entry):
        keep(cache, *entry)
        held.append(cache.used)

    monkeypatch.setattr(MemoryCache, "_keep", watch)
    shot = Shot(tmp_path, pan(30, (2.0, 0.0)), disc())
    shot.graph().render(threads=1)
    assert max(held) > 16 << 20
    held.clear()
    shot.graph().render(threads=1, memory=4 << 20)
    assert max(held) <= 4 << 20


def test_a_stopped_render_leaves_only_whole_files(tmp_path):
    shot, stop = Shot(tmp_path, pan(12), disc()), Event()

    def stop_once_writing(_):
        if shot.output.parent.exists():
            stop.set()

    with pytest.raises(Cancelled):
        shot.graph().render(threads=2, progress=stop_once_writing, cancel=stop)
    partial = files_of(shot)
    shot.graph().render()
    assert 0 < len(partial) < 12
    assert partial.items() <= files_of(shot).items()


@pytest.mark.parametrize("name", ["plate", "mask"])
def test_an_input_is_never_overwritten(tmp_path, name):
    shot = Shot(tmp_path, pan(2), disc())
    before = (tmp_path / f"{name}.1001.exr").read_bytes()
    with pytest.raises(GraphError, match="refusing to overwrite"):
        remove_graph(shot.plate, shot.mask, tmp_path / f"{name}.####.exr").render()
    assert (tmp_path / f"{name}.1001.exr").read_bytes() == before
