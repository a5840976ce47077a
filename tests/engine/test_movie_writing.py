from fractions import Fraction

import av
import numpy as np
import pytest

from cleanplate.api import CleanplateError, remove_graph, set_movie_options

from support.files import copy, reading, save
from support.movies import (
    SAMPLE_RATE,
    TAGS,
    as_codes,
    digests_of,
    footage,
    frames_of,
    rgb_of,
    samples_of,
    save_movie,
    sound_of,
    timing_of,
)
from support.shots import FIRST, disc, pan, save_frames

UNEVEN = np.cumsum([0, *np.random.default_rng(0).integers(300, 2500, 24)])


def like_a_phone(file, stream):
    stream.set_display_rotation(-90)
    stream.codec_context.sample_aspect_ratio = Fraction(4, 3)
    stream.metadata["timecode"] = "10:00:01:05"
    file.metadata["title"] = "Plan séquence"


def facts_of(path):
    frame = next(frames_of(path))
    with av.open(str(path)) as file:
        stream = file.streams.video[0]
        return {
            "format": (stream.codec_context.name, frame.format.name),
            "shape": (frame.width, frame.height, frame.rotation, stream.sample_aspect_ratio),
            "tags": tuple(getattr(frame, name) for name in TAGS),
            "notes": (stream.metadata.get("timecode"), file.metadata.get("title")),
        }


def error_between(one, other):
    pairs = zip(frames_of(one), frames_of(other), strict=True)
    return max(255 * np.abs(rgb_of(a) - rgb_of(b)).mean() for a, b in pairs)


@pytest.mark.parametrize(
    ("source", "name", "written"),
    [
        ({}, "b.mp4", ("h264", "yuv420p")),
        ({}, "b é $x %20 'q':.mov", ("prores", "yuv422p10le")),
        ({"layout": "yuv422p10le", "tags": (6, 6, 6, 1)}, "b.mp4", ("h264", "yuv422p10le")),
        ({"tags": (12, 13, 1, 1)}, "b.mov", ("prores", "yuv422p10le")),
        ({"tags": (12, 13, 5, 2)}, "b.MP4", ("h264", "yuvj420p")),
        (
            {"codec": "libx265", "layout": "yuv420p10le", "tags": (9, 18, 9, 1)},
            "b.mp4",
            ("hevc", "yuv420p10le"),
        ),
        ({"codec": "libx265", "layout": "yuv444p12le"}, "b.mp4", ("hevc", "yuv444p12le")),
    ],
)
def test_a_movie_keeps_all_that_describes_it(tmp_path, source, name, written):
    settings = {"sounds": ["aac", "pcm_s16le"], "prepare": like_a_phone, **source}
    movie = save_movie(tmp_path / "a.mov", footage(24), UNEVEN, **settings)
    output = copy(movie, tmp_path / name)
    assert facts_of(output) == facts_of(movie) | {"format": written}
    assert timing_of(output) == timing_of(movie)
    assert timing_of(output)[1][0] == (0, Fraction(int(UNEVEN[-1]), 24000))
    assert error_between(movie, output) < 2.5
    for track in (0, 1):
        np.testing.assert_array_equal(sound_of(output, track), sound_of(movie, track))


@pytest.mark.parametrize("first_tick", [-4000, 7000])
def test_an_edit_at_the_start_is_kept(tmp_path, first_tick):
    edges = range(first_tick, first_tick + 13000, 1000)
    movie = save_movie(tmp_path / "a.mp4", footage(12), edges, sounds=["aac"])
    assert timing_of(copy(movie, tmp_path / "b.mp4")) == timing_of(movie)


def test_no_colour_tag_is_invented(tmp_path):
    movie = save_movie(tmp_path / "a.mp4", footage(2), tags=(2, 2, 2, 0))
    assert facts_of(copy(movie, tmp_path / "b.mp4"))["tags"][:3] == (2, 2, 2)


def test_full_range_becomes_video_range_in_prores(tmp_path):
    movie = save_movie(tmp_path / "a.mp4", footage(2), tags=(1, 1, 1, 2))
    assert error_between(movie, copy(movie, tmp_path / "b.mov", quality="4444")) < 1


def test_a_part_of_a_movie_has_its_part_of_the_sound(tmp_path):
    movie = save_movie(tmp_path / "a.mov", footage(24), UNEVEN, sounds=["aac", "pcm_s16le"])
    output = copy(movie, tmp_path / "b.mov", {"frames": "9-16"})
    shown, spans = timing_of(output)
    assert [24000 * time for time in shown] == list(UNEVEN[8:16] - UNEVEN[8])
    assert spans == [(0, Fraction(int(UNEVEN[16] - UNEVEN[8]), 24000))] * 3
    part = slice(*UNEVEN[[8, 16]] * SAMPLE_RATE // 24000)
    np.testing.assert_allclose(sound_of(output), sound_of(movie)[part], atol=0.02)
    np.testing.assert_array_equal(sound_of(output, 1), sound_of(movie, 1)[part])


def test_a_lossless_removal_changes_only_the_hole_whatever_the_threads(tmp_path):
    hole, truth = disc(), [as_codes(frame) for frame in pan(8)]
    plate = [np.where(hole[..., None] > 0, np.uint8([240, 20, 200]), frame) for frame in truth]
    settings = {"options": {"qp": "0"}, "prepare": like_a_phone}
    movie = save_movie(tmp_path / "a.mp4", plate, **settings)
    mask = save(tmp_path / "mask.exr", np.rot90(disc(radius=18), -1), ["A"])
    for threads in (1, 3):
        graph = remove_graph(movie, mask, tmp_path / f"{threads}.mp4")
        set_movie_options(graph, quality="lossless")
        graph.render(threads=threads)
    assert (tmp_path / "1.mp4").read_bytes() == (tmp_path / "3.mp4").read_bytes()
    outside = disc(radius=18) == 0
    outside = [outside, *[outside.reshape(56, 2, 88, 2).all(axis=(1, 3))] * 2]
    clean = frames_of(save_movie(tmp_path / "truth.mp4", truth, **settings))
    for old, new, true in zip(frames_of(movie), frames_of(tmp_path / "1.mp4"), clean, strict=True):
        for before, after, kept in zip(samples_of(old), samples_of(new), outside, strict=True):
            np.testing.assert_array_equal(after[kept], before[kept])
        assert 255 * np.abs(rgb_of(new) - rgb_of(true))[hole > 0].mean() < 4


@pytest.mark.parametrize(
    ("name", "size", "settings", "written", "rate"),
    [
        ("b.mov", (48, 80), {}, ("prores", "yuv422p10le"), 25),
        ("b.mov", (47, 79), {"frame_rate": 23.976}, ("prores", "yuv422p10le"), "24000/1001"),
        ("b.mp4", (48, 80), {"frame_rate": "30000/1001"}, ("h264", "yuv420p"), "30000/1001"),
        ("b.mp4", (47, 79), {"quality": 10}, ("h264", "yuv444p"), 25),
        ("b.mp4", (48, 80), {"codec": "hevc", "depth": "uint10"}, ("hevc", "yuv420p10le"), 25),
    ],
)
def test_files_become_a_movie(tmp_path, name, size, settings, written, rate):
    frames = pan(3, size=size)
    files = save_frames(tmp_path, "a", frames, FramesPerSecond=("rational", (25, 1)))
    output = copy(files, tmp_path / name, **settings)
    facts = facts_of(output)
    assert (facts["format"], facts["shape"][:2], facts["tags"]) == (written, size[::-1], (1,) * 4)
    step = 1 / Fraction(rate)
    assert timing_of(output) == ([0, step, 2 * step], [(0, 3 * step)])
    for frame, linear in zip(frames_of(output), frames, strict=True):
        assert 255 * np.abs(rgb_of(frame) - linear.clip(0, 1) ** (1 / 2.4)).mean() < 3


def test_alpha_goes_through_prores_4444(tmp_path):
    alpha = disc(40, 24, 14, (48, 80)) * np.float32(0.5)
    rgba = np.dstack([np.full((48, 80, 3), 0.3, np.float32) * alpha[..., None], alpha])
    movie = copy(save(tmp_path / "a.exr", rgba), tmp_path / "b.mov")
    assert facts_of(movie)["format"][1].startswith("yuva444p")
    back = reading(copy(copy(movie, tmp_path / "c.mov"), tmp_path / "d.exr")).pull("plate")
    seen = back.parts[0].floats(back.parts[0].picture, back.data_window)
    np.testing.assert_allclose(seen, rgba, atol=0.01)


def test_a_proxy_keeps_timing_and_sound(tmp_path):
    movie = save_movie(tmp_path / "a.mp4", footage(24), UNEVEN, sounds=["aac"])
    graph = reading(movie)
    graph.add("out", "Writer", {"source": "plate"}, path=tmp_path / "b.mp4")
    graph.render(scale=0.5)
    assert facts_of(tmp_path / "b.mp4")["shape"][:2] == (40, 24)
    assert timing_of(tmp_path / "b.mp4") == timing_of(movie)


@pytest.mark.parametrize(
    ("source", "name", "settings", "message"),
    [
        ("a.mp4", "a.mp4", {}, "refusing to overwrite"),
        ("a.mp4", "b.####.mov", {}, "takes no frame number"),
        ("a.mp4", "b.mp4", {"codec": "prores"}, "write a .mov"),
        ("a.mp4", "b.mov", {"quality": 18}, "choose from proxy, lt"),
        ("a.mp4", "b.mp4", {"quality": "hq"}, "rate factors from 0 to 51"),
        ("a.mp4", "b.mp4", {"depth": "half"}, "choose from uint8, uint10"),
        ("a.mp4", "b.mp4", {"frame_rate": 25}, "has its own timing"),
        ("a.mp4", "b.####.exr", {"codec": "h264"}, "are for a .mov or an .mp4"),
        ("a.mp4", "b.mov", {}, "cannot hold the source's flac sound; write .mp4"),
        ("rgba.exr", "b.mp4", {}, "only ProRes 4444 can hold alpha"),
        ("rgba.exr", "b.mov", {"frame_rate": "fast"}, "is not a frame rate"),
        ("grows.####.exr", "b.mp4", {}, f"frame {FIRST + 1}: .* is 18x16, but the movie is 16x16"),
    ],
)
def test_mistakes_are_explained_and_leave_no_file(tmp_path, source, name, settings, message):
    save_movie(tmp_path / "a.mp4", footage(2), sounds=["flac"])
    save(tmp_path / "rgba.exr", np.ones((16, 16, 4), np.float32))
    save_frames(tmp_path, "grows", [np.ones((16, width, 3)) for width in (16, 18)])
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(CleanplateError, match=message):
        copy(tmp_path / source, tmp_path / name, **settings)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_paint_on_a_grabbed_frame_matches_the_movie(tmp_path):
    lossless = {"options": {"qp": "0"}, "layout": "yuv444p"}
    movie = save_movie(tmp_path / "a.mp4", [as_codes(pan(1)[0] / 4)] * 2, **lossless)
    paint = copy(movie, tmp_path / "paint.png", {"frames": "1"})
    mask = save(tmp_path / "mask.exr", disc(), ["A"])
    plain = {"relight": False, "regrain": False}
    graph = remove_graph(movie, mask, tmp_path / "b.mp4", clean_plates=[(1, paint)], **plain)
    set_movie_options(graph, quality="lossless")
    graph.render()
    assert error_between(movie, tmp_path / "b.mp4") < 0.02


def test_commands_take_the_movie_options(cleanplate, tmp_path):
    movie = save_movie(tmp_path / "a.mp4", footage(6), sounds=["aac"])
    output = tmp_path / "matte.mov"
    track = "track", movie, "--method", "flow", "--key", "1001=box:20,10,50,40", "--output", output
    options = "--first-frame", 1001, "--codec", "hevc", "--movie-quality", 20
    code, _, log = cleanplate(*track, *options, "--frames", "1001-1005x2")
    assert code
    assert "must have no gaps" in log
    assert "track.proxy" not in log  # Refused before any analysis.
    assert cleanplate(*track, *options)[0] == 0
    assert facts_of(output)["format"] == ("hevc", "yuv420p")
    assert timing_of(output) == timing_of(movie)
    code, _, log = cleanplate(*track[:-1], tmp_path / "matte.####.exr", *options)
    assert code == 2
    assert "codec is for a movie, and no Writer has one" in log


def test_ten_minutes_of_cuts_and_uneven_frames(tmp_path):
    """With few frames, to be quick. benchmarks/movies.py has all of them, and measures memory."""
    ticks = np.random.default_rng(0).choice(np.arange(1, 600 * 600), 399, replace=False)
    scenes = [frame for seed in range(2) for frame in footage(50, (32, 48), seed)] * 4
    edges = [0, *np.sort(ticks), 600 * 600]
    movie = save_movie(
        tmp_path / "a.mp4", scenes, edges, clock=600, sounds=["alac"], sample_rate=8000
    )
    output = copy(movie, tmp_path / "b.mp4", quality="lossless")
    assert timing_of(output) == timing_of(movie)
    assert timing_of(output)[1] == [(0, 600)] * 2
    assert digests_of(output) == digests_of(movie)
