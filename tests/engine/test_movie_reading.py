import sys
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest

from cleanplate.api import MATTE, CleanplateError, Region
from cleanplate.engine.media import reading as still_reading
from cleanplate.engine.media.movie import decoding

from support.files import copy, reading
from support.movies import footage, frames_of, rgb_of, save_movie
from support.shots import disc


def codes(image, region=None):
    return image.parts[0].floats(image.parts[0].channels, region or image.data_window)


def uneven(count, first=0):
    return first + np.cumsum([0, *np.random.default_rng(0).integers(300, 2500, count)])


@pytest.mark.parametrize(
    ("first_tick", "settings"),
    [
        (0, {"options": {"x264-params": "keyint=9:bframes=3:b-adapt=0:scenecut=0"}}),
        (5000, {"options": {"x264-params": "keyint=10:bframes=3:b-adapt=0:open-gop=1"}}),
        (-6000, {"options": {"g": "12"}}),
        (0, {"options": {"g": "8"}, "flags": "+frag_keyframe+empty_moov"}),
        (0, {"codec": "libx265", "options": {"x265-params": "keyint=10:bframes=3:b-adapt=0"}}),
        (-6000, {"codec": "prores_ks", "layout": "yuv422p10le"}),
        (5000, {"codec": "prores_ks", "layout": "yuv422p10le"}),
    ],
    ids=["closed", "open", "edited", "fragments", "hevc", "prores edited", "prores late"],
)
def test_any_order_gives_the_frames_that_playing_does(tmp_path, monkeypatch, first_tick, settings):
    monkeypatch.setattr(decoding, "_MOST_RECENT", 2)
    monkeypatch.setattr(decoding, "_MOST_CURSORS", 2)
    movie = save_movie(tmp_path / "a.mov", footage(36), uneven(36, first_tick), **settings)
    played = np.array([rgb_of(frame) for frame in frames_of(movie)])
    with reading(movie, first_frame=1001).open(memory=0) as session:
        assert session.frames("plate") == range(1001, 1001 + len(played))
        order = [*np.random.default_rng(1).permutation(len(played)), *range(len(played))[::-1]]
        images = [session.pull("plate", 1001 + int(index)) for index in order]
        with ThreadPoolExecutor(3) as pool:
            seen = list(pool.map(codes, images))
    assert [np.abs(played - one).mean(axis=(1, 2, 3)).argmin() for one in seen] == order
    first = dict(zip(order[: len(played)], seen, strict=False))
    assert all((first[index] == one).all() for index, one in zip(order, seen, strict=True))


@pytest.mark.parametrize(
    ("codec", "layout", "tags"),
    [
        ("libx264", "yuv444p", (1, 1, 1, 1)),
        ("libx264", "yuv444p", (1, 1, 1, 2)),
        ("libx264", "yuv420p", (6, 6, 6, 1)),
        ("libx264", "yuv422p10le", (9, 14, 9, 1)),
        ("libx265", "yuv444p12le", (1, 1, 1, 1)),
        ("rawvideo", "uyvy422", (1, 1, 1, 1)),
        ("qtrle", "rgb24", (1, 13, 0, 2)),
    ],
)
def test_matrix_range_and_depth_give_back_the_colours(tmp_path, codec, layout, tags):
    bars = np.random.default_rng(0).integers(0, 256, (3, 5, 3), np.uint8)
    settings = {"codec": codec, "layout": layout, "tags": tags}
    settings["options"] = {"qp": "0"} if codec.startswith("lib") else {}
    movie = save_movie(tmp_path / "a.mov", [bars.repeat(16, 0).repeat(16, 1)], **settings)
    seen = codes(reading(movie).pull("plate"))[8::16, 8::16]
    np.testing.assert_allclose(255 * seen, bars, atol=2)


def test_what_is_brighter_than_white_is_not_clipped(tmp_path):
    planes = np.full((48, 32), 128, np.uint8)
    planes[:16], planes[16:32] = 255, 126
    frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
    image = reading(save_movie(tmp_path / "a.mp4", [frame], options={"qp": "0"})).pull("plate")
    expected = (np.array([255 - 16, 126 - 16]) / 219) ** 2.4
    np.testing.assert_allclose(image.linear(image.data_window)[[0, 31], 0, 0], expected, 2e-3)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_frames_are_turned_as_a_player_turns_them(tmp_path, turns, mirrored):
    def turn(file, stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    plain = codes(reading(save_movie(tmp_path / "a.mp4", footage(1))).pull("plate"))
    image = reading(save_movie(tmp_path / "b.mp4", footage(1), prepare=turn)).pull("plate")
    expected = np.rot90(plain, turns)[:, :: -1 if mirrored else 1]
    np.testing.assert_array_equal(codes(image), expected)
    np.testing.assert_array_equal(codes(image, Region(3, 7, 20, 32)), expected[7:32, 3:20])


@pytest.mark.parametrize(
    ("tags", "name", "assumed"),
    [
        ((1, 1, 1, 1), "Gamma 2.4 Encoded Rec.709", False),
        ((2, 2, 2, 0), "Gamma 2.4 Encoded Rec.709", True),
        ((9, 16, 9, 1), "Rec.2100-PQ - Display", False),
        ((9, 18, 9, 1), "Rec.2100-HLG - Display", False),
    ],
)
def test_the_tags_name_a_space_that_can_be_undone(tmp_path, caplog, tags, name, assumed):
    caplog.set_level("INFO")
    image = reading(save_movie(tmp_path / "a.mp4", footage(1), tags=tags)).pull("plate")
    assert image.colour_space.name == name
    assert ("assuming a.mp4" in caplog.text) == assumed
    again = image.colour_space.encode(image.linear(image.data_window))
    np.testing.assert_allclose(again, codes(image), atol=1e-3)


@pytest.mark.parametrize("extension", ["exr", "dpx"])
def test_a_movie_becomes_files_of_the_same_light(tmp_path, extension):
    movie = save_movie(tmp_path / "a.MOV", footage(2))
    files = copy(movie, tmp_path / f"a.####.{extension}", {"first_frame": 1001})
    ours, theirs = reading(movie).pull("plate", 2), reading(files).pull("plate", 1002)
    window = ours.data_window
    light = ours.linear(window).clip(*((None, None) if extension == "exr" else (0, 1)))
    np.testing.assert_allclose(theirs.linear(window), light, atol=2e-3)


def test_a_png_gets_the_movies_codes(tmp_path):
    movie = save_movie(tmp_path / "a.mp4", footage(1))
    ours, theirs = (
        reading(path).pull("plate") for path in (movie, copy(movie, tmp_path / "a.png"))
    )
    np.testing.assert_allclose(codes(theirs), codes(ours).clip(0, 1), atol=1e-5)


def test_a_compressed_matte_has_no_ripples(tmp_path):
    matte = disc(40, 24, 14, (48, 80))
    frames = [np.uint8(255 * np.dstack([matte] * 3))]
    movie = save_movie(tmp_path / "matte.mp4", frames, options={"crf": "23"})
    found = reading(movie).pull("plate", as_type=MATTE)
    np.testing.assert_array_equal(found.over(found.display_window) > 0, matte > 0)


def test_frames_outside_the_movie(tmp_path):
    movie = save_movie(tmp_path / "a.mp4", footage(3))
    held = reading(movie, missing="hold")
    np.testing.assert_array_equal(codes(held.pull("plate", 9)), codes(held.pull("plate", 3)))
    assert not codes(reading(movie, missing="black").pull("plate", 0)).any()
    with pytest.raises(CleanplateError, match=r"frame 4: .*a.mp4 has only frames 1-3"):
        reading(movie).pull("plate", 4)


@pytest.mark.parametrize(
    ("flags", "damage", "message"),
    [
        ("", lambda data: b"", "damaged, cut short or no movie"),
        ("", lambda data: b"ffconcat version 1.0\nfile b.mp4\n", "damaged, cut short or no movie"),
        ("", lambda data: data[: len(data) // 2], "damaged, cut short or no movie"),
        ("+faststart", lambda data: data[:-100], "cut short"),
        ("+faststart", lambda data: data[:2500] + bytes(300) + data[2800:], "frame.*damaged"),
    ],
)
def test_a_damaged_movie_is_an_error(tmp_path, flags, damage, message):
    sound = save_movie(tmp_path / "b.mp4", footage(), flags=flags, options={"crf": "10"})
    (tmp_path / "a.mp4").write_bytes(damage(sound.read_bytes()))
    with pytest.raises(CleanplateError, match=message) as raised:
        copy(tmp_path / "a.mp4", tmp_path / "out" / "c.mp4")
    assert "a.mp4" in str(raised.value)
    assert not list(tmp_path.glob("out/*"))


def test_a_movie_past_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(still_reading, "MAX_SIDE", 64)
    with pytest.raises(CleanplateError, match=r"a.mp4: 80x48 is past the limit"):
        reading(save_movie(tmp_path / "a.mp4", footage(1))).pull("plate")


def test_without_the_extra_the_error_names_it(tmp_path, monkeypatch):
    movie = save_movie(tmp_path / "a.mp4", footage(1))
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(CleanplateError, match=r"pip install .*\[movie\]"):
        reading(movie).pull("plate")
