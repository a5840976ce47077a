"""MaskTracker's method points."""

import tracemalloc

import numpy as np
import pytest

from cleanplate.api import Region, TrackKey, track_graph

from support.files import planes_of, same_bits, save
from support.shots import FIRST, SIZE, disc, pan, save_frames, texture
from support.tracking import Rolling, marker_shot, overlap, with_ball

WHOLE = Region(0, 0, SIZE[1], SIZE[0])


def marker_tracks(folder, count, start, **options):
    pictures, centres, clear = zip(*marker_shot(count, **options), strict=True)
    plate = save_frames(folder, "plate", pictures)
    keys = [
        f"m{number}:{FIRST + start}=marker:{at.real},{at.imag},3"
        for number, at in enumerate(centres[start])
    ]
    return track_graph(plate, keys, folder / "out.####.exr", separate=True), centres, clear


# In the shorter shot, the occluder moves by about the markers' spacing in each frame.
@pytest.mark.parametrize(("count", "start"), [(20, 19), (10, 0)])
def test_like_markers_pass_behind_an_occluder_without_swapping(tmp_path, count, start):
    graph, centres, clear = marker_tracks(tmp_path, count, start)
    graph.render()
    rows, columns = np.indices(SIZE) + 0.5
    hidden = 0
    for t in range(count):
        planes = planes_of(tmp_path / f"out.{FIRST + t}.exr")
        for number, centre in enumerate(centres[t]):
            alpha = planes[f"matte.m{number}"]
            if clear[t][number] < -4:
                hidden += 1
                assert not alpha.any(), (t, number)
            elif clear[t][number] > 0:
                assert abs(np.average(columns + 1j * rows, weights=alpha) - centre) < 1, (t, number)
    assert hidden > count


@pytest.mark.parametrize("colour", [(0.04, 0.3, 0.06), None], ids=["as the screen", "mottled"])
def test_the_margin_leaves_what_hides_a_marker_alone(tmp_path, colour):
    picture, centres, _ = next(marker_shot(2))
    pictures = [picture.copy() for _ in range(3)]
    mottled = np.float32([0.04, 0.3, 0.06]) * (8 * texture(1, SIZE)) ** 2
    pictures[2][:, :88] = colour or mottled[:, :88]
    keys = [f"1001=marker:{at.real},{at.imag},3" for at in centres]
    plate = save_frames(tmp_path, "plate", pictures)
    matte = track_graph(plate, keys, tmp_path / "o.#.exr", cover=True).pull("track", FIRST + 2)
    drawn = [bool(matte.over(WHOLE)[int(at.imag), int(at.real)]) for at in centres]
    assert drawn == [at.real > 88 for at in centres]


def test_markers_can_be_keyed_by_painting_spots(tmp_path):
    pictures, centres, _ = zip(*marker_shot(12), strict=True)
    first, last = (
        np.max([disc(at.real - 0.5, at.imag - 0.5, 3.3) for at in centres[t]], axis=0)
        for t in (0, -1)
    )
    key = TrackKey(FIRST, save(tmp_path / "spots.exr", first, ["A"]))
    plate = save_frames(tmp_path, "plate", pictures)
    graph = track_graph(plate, key, tmp_path / "out.####.exr", method="points")
    assert same_bits(graph.pull("track", FIRST).over(WHOLE), first)
    assert overlap(graph.pull("track", FIRST + 11).over(WHOLE), last) > 0.65


def test_a_lone_marker_is_followed_against_the_background(tmp_path):
    places = [(30 + 9 * t, 50 + 12 * np.sin(t / 2)) for t in range(12)]
    frames = [with_ball(f, x, y, 4)[0] for f, (x, y) in zip(pan(12), places, strict=True)]
    plate = save_frames(tmp_path, "plate", frames)
    graph = track_graph(plate, "1001=marker:30.5,50.5,4.5", tmp_path / "o.#.exr")
    assert overlap(graph.pull("track", FIRST + 11).over(WHOLE), disc(*places[11], 4.5)) > 0.7


def test_the_largest_marker_is_searched_for_in_bounded_memory(tmp_path):
    graph = Rolling(tmp_path, [60, 70, 80]).graph("1001=marker:88,56,256", method="points")
    tracemalloc.start()
    graph.pull("track", FIRST + 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300 << 20
