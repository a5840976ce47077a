import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from cleanplate.api import Graph, GraphError, NodeError, Region, TrackKey, track_graph

from support.files import planes_of, same_bits, save
from support.shots import FIRST, SIZE, disc, pan, save_frames, texture
from support.tracking import BLUE, Rolling, overlap, with_ball

WHOLE = Region(0, 0, SIZE[1], SIZE[0])


@pytest.fixture
def shot(tmp_path):
    return Rolling(tmp_path, [40 + 7 * t for t in range(12)])


@pytest.fixture
def short(tmp_path):
    return Rolling(tmp_path, [60, 70, 80])


def stages(graph, frames=None, **options):
    """How many frames of each stage a render worked on."""
    seen = {}
    graph.render(frames, progress=lambda now: seen.update({now.stage: now.total}), **options)
    return seen


def test_it_tracks_both_ways_and_returns_a_soft_key_exactly(shot):
    soft = cv2.GaussianBlur(shot.mattes[5], (0, 0), 1)
    found = shot.track(shot.key(5, soft))
    assert same_bits(found[5], soft)
    assert min(map(overlap, found, shot.mattes, strict=True)) > 0.9


def test_a_later_key_corrects_the_track(shot):
    wrong = shot.key(0, disc(140, 30))
    assert shot.scores(wrong)[-1] < 0.1
    assert shot.scores([wrong, shot.key(6)])[4:].min() > 0.9


def test_an_empty_key_ends_the_track(shot):
    found = shot.track([shot.key(0), shot.key(6, np.zeros(SIZE, np.float32))])
    assert min(map(overlap, found[:6], shot.mattes[:6], strict=True)) > 0.9
    assert not np.any(found[6:])


def test_a_new_key_leaves_the_other_tracks_cached(shot):
    first = shot.key(0)
    shot.graph(first).render()
    again = " ".join(stages(shot.graph([first, shot.key(8)])))
    assert "after 1009" in again
    assert "1001" not in again


def test_a_part_is_the_same_bytes_as_the_whole_and_is_not_tracked_twice(shot, tmp_path):
    graph = shot.graph(shot.key(2), cover=True, shutter=0.5)
    graph.render(threads=2)
    whole = {file.name: file.read_bytes() for file in shot.output.parent.iterdir()}
    assert stages(graph) == {"out": 12}
    shutil.rmtree(shot.output.parent)
    part = stages(graph, "1007-1008", threads=1, memory=0, cache=tmp_path / "other")
    assert part["track.after 1003"] == 5
    assert [f.read_bytes() == whole[f.name] for f in shot.output.parent.iterdir()] == [True] * 2


def test_a_track_stops_at_a_cut_unless_told_there_is_none(tmp_path):
    shot = Rolling(tmp_path, [60 + 2 * t for t in range(8)], pan(4) + pan(4, seed=5))
    found = shot.track(shot.key(1))
    assert [frame.any() for frame in found] == [True] * 4 + [False] * 4
    assert [frame.any() for frame in shot.track(shot.key(6))] == [False] * 4 + [True] * 4
    assert shot.scores([shot.key(0), shot.key(4)]).min() > 0.9
    assert shot.scores(shot.key(1), cuts=[]).min() > 0.8


def test_what_flickers_before_a_plain_screen_is_no_cut(tmp_path):
    screens = [np.full((*SIZE, 3), (0.04, 0.3, 0.06), np.float32) for _ in range(4)]
    for seed, screen in enumerate(screens):
        screen[:, 110:] = texture(seed, (SIZE[0], SIZE[1] - 110))
    shot = Rolling(tmp_path, [40, 42, 44, 46], screens)
    assert shot.scores(shot.key(0)).min() > 0.9
    assert not np.any(shot.track(shot.key(0), cuts=[FIRST + 2])[2:])


def test_a_damaged_frame_and_bad_pixels_do_not_end_a_track(shot):
    shot.frames[4] = np.full_like(shot.frames[4], 5)
    shot.frames[7][50:53, 85:88] = np.nan, np.inf, -np.inf
    shot.save()
    found = shot.track(shot.key(0))
    assert np.isfinite(found).all()
    assert min(map(overlap, found[5:], shot.mattes[5:], strict=True)) > 0.9


@pytest.mark.parametrize("method", ["flow", "sam2"])
def test_an_object_that_leaves_is_found_when_it_returns(tmp_path, method):
    shot = Rolling(tmp_path, [140, 150, 300, 40, 48])
    found = shot.track(shot.key(0), method=method)
    assert not found[2].any()
    assert min(map(overlap, found, shot.mattes, strict=True)) > 0.85


def test_an_object_is_found_again_beyond_an_occluder(tmp_path):
    shot = Rolling(tmp_path, [25 + 6 * t for t in range(22)])
    for frame, matte in zip(shot.frames, shot.mattes, strict=True):
        frame[:, 65:110], matte[:, 65:110] = (0.02, 0.1, 0.03), 0
    shot.save()
    found = shot.track(shot.key(0))
    assert [t for t in range(22) if found[t].any() and not shot.mattes[t].any()] == []
    assert min(map(overlap, found[15:], shot.mattes[15:], strict=True)) > 0.8


def test_an_object_is_found_again_at_another_size_though_its_colour_never_left(tmp_path):
    shot = Rolling(tmp_path, [140, 146, 300, 300, 300])
    shot.frames[3:], shot.mattes[3:] = zip(
        *(with_ball(frame[:, ::-1], 120, 60, 24) for frame in shot.frames[3:]), strict=True
    )
    shot.frames[3:] = [frame[:, ::-1].copy() for frame in shot.frames[3:]]
    for frame in shot.frames:
        frame[:2] = np.resize(shot.frames[0][50:62, 134:146], (2, SIZE[1], 3))
    shot.save()
    found = shot.track(shot.key(0))
    assert not found[2].any()
    assert overlap(found[4], shot.mattes[4][:, ::-1]) > 0.9


def test_a_sudden_jump_does_not_fray_a_small_object(tmp_path):
    shot = Rolling(tmp_path, [40, 49, 49, 62])
    assert shot.scores(shot.key(0)).min() > 0.97


def test_exposure_does_not_matter(shot):
    usual = shot.track(shot.key(0))
    shot.frames = [frame / 256 for frame in shot.frames]
    shot.save()
    assert min(map(overlap, shot.track(shot.key(0)), usual, strict=True)) > 0.99


def test_objects_get_their_own_channels(shot):
    shot.frames, others = zip(*(with_ball(f, 140, 95, 12, BLUE) for f in shot.frames), strict=True)
    shot.save()
    keys = [shot.key(0, name="red"), "blue:1003=box:126,81,155,110"]
    shot.graph(keys, separate=True).render()
    planes = planes_of(shot.output.with_name("matte.1010.exr"))
    assert overlap(planes["matte.red"], shot.mattes[9]) > 0.9
    assert overlap(planes["matte.blue"], others[9]) > 0.85
    assert same_bits(planes["A"], np.maximum(planes["matte.red"], planes["matte.blue"]))


def test_the_margin_covers_the_object_and_follows_its_speed(tmp_path):
    def extent(speed, **options):
        shot = Rolling(tmp_path, [80 - speed, 80, 80 + speed])
        matte = shot.graph(shot.key(0), **options).pull("track", FIRST + 1)
        assert matte.over(WHOLE)[shot.mattes[1] > 0].min() == 1
        return np.array(matte.region.shape)

    still = extent(0, cover=True, shutter=1)
    assert (still > 33).all()
    assert (still < 44).all()
    for speed in (10, 20):
        blur = extent(speed, cover=True, shutter=1) - extent(speed, cover=True)
        np.testing.assert_allclose(blur, (0, speed), atol=2)
    np.testing.assert_allclose(extent(0, cover=True, grow=5) - still, 10, atol=1)


def test_overscan_and_a_proxy_scale_keep_keys_in_place(shot):
    windows = {"corner": (-20, -10), "display": (0, 0, 140, 90)}
    save_frames(shot.folder, "plate", shot.frames, **windows)
    graph = shot.graph("1001=box:2,28,39,65")
    for scale in (1, 0.5):
        region = graph.pull("track", FIRST + 8, scale=scale).region
        edges = np.array([region.left, region.top, region.right, region.bottom])
        np.testing.assert_allclose(edges / scale, (60, 30, 93, 63), atol=3)


def test_edges_follow_a_large_plate(tmp_path):
    size = (600, 900)
    pairs = [with_ball(f, 400 + 9 * t, 300, 220) for t, f in enumerate(pan(2, size=size))]
    plate = save_frames(tmp_path, "plate", [frame for frame, _ in pairs])
    key = TrackKey(FIRST, save(tmp_path / "drawn.exr", pairs[0][1], ["A"]))
    matte = track_graph(plate, key, tmp_path / "o.#.exr", method="flow").pull("track", FIRST + 1)
    assert overlap(matte.over(Region(0, 0, 900, 600)), pairs[1][1]) > 0.995


@pytest.mark.parametrize(
    ("keys", "options", "message"),
    [
        ([], {}, "at least 1"),
        ("999=box:1,1,9,9", {}, "on frame 999 is outside the shot, 1001-1003"),
        ("1001=box:5,5,5,9", {}, "two opposite corners"),
        ("1001=box:500,5,600,9", {}, "box that is outside the plate"),
        ("1001=point:500,5", {}, "500,5, which is outside the plate"),
        ("1001=not:5,5", {}, "only says where the object is not"),
        (["1001=box:1,1,9,9", "1001=box:20,1,29,9"], {}, "give each object a name"),
        (["1001=drawn.exr", "1001=point:5,5"], {}, "takes no box or points"),
        ("1001=marker:5,5,3", {}, "only the method points"),
        ("1001=point:5,5", {"method": "points"}, "points with a radius"),
        (["1001=marker:5,5,3"] * 2, {"method": "points"}, "same point"),
        ("1001=point:5,5", {"separate": True}, "need a name"),
        ("a b:1001=point:5,5", {}, "letters, digits"),
        ("1001=point:5,5", {"model": "other/model"}, "takes no model"),
        ("1001=point:5,5", {"cuts": [7]}, "cut at frame 7 is outside"),
        ("1001=absent.png", {}, "absent.png"),
        ("1001=empty.exr", {}, "empty.exr is empty"),
        ("1001=small.exr", {}, "small.exr is 8x8, but .* is 176x112"),
    ],
)
def test_bad_keys_are_refused(short, monkeypatch, keys, options, message):
    monkeypatch.chdir(short.folder)
    save(Path("empty.exr"), np.zeros(SIZE, np.float32), ["A"])
    save(Path("small.exr"), np.ones((8, 8), np.float32), ["A"])
    with pytest.raises((GraphError, NodeError), match=message):
        short.track(keys, **options)
    assert not short.output.parent.exists()


def test_a_still_or_a_missing_connection_is_refused(short):
    for path, message in ((short.plate, "uses mask 1, of 0"), (short.key(0)[5:], "a sequence")):
        graph = Graph()
        graph.add("plate", "Reader", path=path)
        graph.add("track", "MaskTracker", {"source": "plate"}, keys=[{"frame": FIRST, "mask": 1}])
        with pytest.raises(GraphError, match=message):
            graph.pull("track")
