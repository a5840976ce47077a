"""Propagate, on thin holes."""

import cv2
import numpy as np

from cleanplate.nodes.analysis.pieces import pieces
from cleanplate.nodes.propagate import layers

from support.files import save
from support.shots import (
    FIRST,
    SIZE,
    Shot,
    decibels,
    disc,
    pan,
    save_frames,
    texture,
    view,
)


def wire(top=10, width=2):
    return cv2.line(np.zeros(SIZE, np.float32), (0, top), (SIZE[1], top + 80), 1.0, width)


def test_a_wire_that_sticks_to_the_scene_is_bridged_from_its_sides(tmp_path):
    assert Shot(tmp_path, pan(3, speed=(0, 0)), wire(width=1)).scores().min() > 37


def test_a_creeping_wire_is_filled_from_far_frames(tmp_path):
    assert Shot(tmp_path, pan(12, speed=(0.3, 1.4)), wire()).scores().min() > 37


def test_a_wire_is_not_aligned_over_its_bounds_and_neither_is_the_hole_that_it_holds(
    tmp_path, monkeypatch
):
    crops, gather = [], layers.gather_background

    def record(ctx, target, steering):
        crops.append(target.crop)
        return gather(ctx, target, steering)

    monkeypatch.setattr(layers, "gather_background", record)
    assert Shot(tmp_path, pan(9), np.maximum(wire(), disc(88, 50, 8))).scores().min() > 37
    assert max(crop.width for crop in crops) < SIZE[1] / 2


def test_a_wire_across_a_moving_subject_takes_the_subjects_detail(tmp_path):
    coat, shape = texture(3, finest=0.7), disc(88, 56, 34)[..., None]
    truth = [
        np.where(np.roll(shape, 5 * t - 15, 0), view(coat, 0, -5 * t), frame)
        for t, frame in enumerate(pan(7, speed=(4, 0)))
    ]
    shot = Shot(tmp_path, truth, wire())
    assert decibels(shot.clean(regrain=False)[3], truth[3], wire() * disc(88, 56, 26)) > 36


def test_a_wires_other_channels_take_the_same_sources_as_its_colour(tmp_path):
    scene = texture(finest=0.5)[: SIZE[0], : SIZE[1]]
    shot = Shot(tmp_path, [scene] * 3, [wire(top) for top in (0, 14, 28)])
    layered = [np.dstack([frame, 5 * frame[..., 1]]) for frame in shot.frames]
    save_frames(tmp_path, "plate", layered, names=["R", "G", "B", "Z"])
    fill = shot.pull("fill", 1, channels=["Z"])
    depth = fill.composite().channel("Z", fill.plate.data_window)
    assert np.abs(depth / scene[..., 1] - 5)[wire(14) > 0].mean() < 0.05
    assert set(np.unique(fill.source_frame[fill.alpha > 0])) <= {FIRST, FIRST + 1, FIRST + 2}
    assert fill.unseen[fill.alpha > 0].mean() < 0.05


def test_a_moving_wire_keeps_the_fine_detail_that_other_frames_show(tmp_path):
    scene = texture(finest=0.5)[: SIZE[0], : SIZE[1]]
    shot = Shot(tmp_path, [scene] * 3, [wire(top) for top in (0, 14, 28)])
    assert shot.scores(regrain=False).min() > 40


def test_a_wire_takes_nothing_from_a_holdout_or_nan_beside_it(tmp_path):
    post = disc(88, 50, 9) * (wire() == 0)
    results = []
    for name, value in {"dark": 0, "bright": 50}.items():
        truth = pan(2, speed=(0, 0))
        for frame in truth:
            frame[post > 0], frame[:, 30] = value, np.nan
        shot = Shot(tmp_path / name, truth, wire())
        results.append(shot.clean(holdouts=save(tmp_path / "post.exr", post))[0][wire() > 0])
    assert np.isfinite(results).all()
    np.testing.assert_array_equal(*results)


def test_a_slanting_wire_is_worked_on_in_small_pieces():
    active = cv2.line(np.zeros((1080, 1920), np.uint8), (0, 0), (1919, 1079), 1, 3) > 0
    covered = np.zeros(active.shape, int)
    for piece in pieces(active, 256):
        covered[piece.top : piece.bottom, piece.left : piece.right] += 1
    assert covered.max() == covered[active].min() == 1
    assert covered.mean() < 0.08


def test_what_a_wire_hides_on_a_plain_background_comes_back_in_every_channel(tmp_path):
    scene = np.full((*SIZE, 4), 0.18, np.float32)
    scene[50:52, 60:120] = 0.8, 0.8, 0.8, -1
    bands = np.zeros((3, *SIZE), np.float32)
    for band, top in zip(bands, (30, 48, 66), strict=True):
        band[top : top + 6] = 1
    shot = Shot(tmp_path, [scene[..., :3]] * 3, list(bands))
    plates = [scene * (1 - band[..., None]) for band in bands]
    save_frames(tmp_path, "plate", plates, names=["R", "G", "B", "Z"])
    clean = shot.clean(channels=["Z"], regrain=False)[1]
    np.testing.assert_allclose(clean[50:52, 70:110], scene[50:52, 70:110], atol=0.02)


def test_a_feather_does_not_turn_a_wire_into_a_smear(tmp_path):
    shot = Shot(tmp_path, pan(3, speed=(0, 0)), wire(width=1))
    assert shot.scores(feather=4).min() > 37


def test_a_wire_from_corner_to_corner_is_bridged_to_its_ends(tmp_path, monkeypatch):
    monkeypatch.delattr(layers, "gather_background")
    across = cv2.line(np.zeros(SIZE, np.float32), (0, 0), (SIZE[1] - 1, SIZE[0] - 1), 1.0, 2)
    assert Shot(tmp_path, pan(2, speed=(0, 0)), across).scores().min() > 29
