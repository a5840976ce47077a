import logging
import struct

import numpy as np
import OpenImageIO as oiio
import pytest

from cleanplate.api import CleanplateError, Graph, Region
from cleanplate.engine.media.sequence import FilePattern

from support.files import header, noise, reading, save, save_parts

MID_GREY_SRGB = 0.2158605  # Code 128 of 255, by the sRGB formula.


def flat(value, dtype=np.float16, shape=(6, 8, 3)):
    return np.full(shape, value, dtype)


def whole(graph, frame=None, **options):
    with graph.open(**options) as session:
        image = session.pull("plate", frame)
        return image.linear(image.data_window)


@pytest.fixture
def gappy(tmp_path):
    for frame in (1001, 1002, 1005):
        save(tmp_path / f"a.{frame}.exr", flat(frame - 1000))
    return tmp_path / "a.####.exr"


@pytest.mark.parametrize("mark", ["####", "@@@@", "%04d", "$F4"])
def test_every_spelling_finds_the_frames(tmp_path, mark):
    for frame in (-1, 0, 1):
        save(tmp_path / f"é 1.{frame:04d}.EXR", flat(frame))
    with reading(tmp_path / f"é 1.{mark}.EXR").open() as session:
        assert list(session.frames("plate")) == [-1, 0, 1]
        assert session.pull("plate", -1).linear(Region(0, 0, 1, 1)).tolist() == [[[-1, -1, -1]]]


def test_a_still_serves_any_frame(tmp_path):
    assert whole(reading(save(tmp_path / "logo@2x.exr", flat(3))), 77).min() == 3


def test_a_missing_frame_is_named(gappy):
    with pytest.raises(
        CleanplateError, match=r"plate, frame 1003: .*a\.1003\.exr is missing"
    ) as error:
        whole(reading(gappy), 1003)
    assert "has frames 1001-1002,1005" in str(error.value)


def test_a_stray_frame_is_refused_before_any_is_planned(gappy):
    save(gappy.with_name("a.86400.exr"), flat(0))
    with pytest.raises(CleanplateError, match="1005,86400; move the stray files away"):
        reading(gappy).open()
    assert whole(reading(gappy, frames="1001-1002")).min() == 1


def test_a_files_own_name_may_have_a_mark(tmp_path):
    assert whole(reading(save(tmp_path / "logo #.exr", flat(3)))).min() == 3


def test_accents_that_only_look_the_same_are_explained(tmp_path):
    save(tmp_path / "cafe\N{COMBINING ACUTE ACCENT}.1.exr", flat(0))
    with pytest.raises(CleanplateError, match="its accents are encoded another way"):
        reading(tmp_path / "caf\N{LATIN SMALL LETTER E WITH ACUTE}.#.exr").open()


@pytest.mark.parametrize(
    ("other", "name", "note"),
    [
        ("a.1003.exr", "a.####.exr", None),
        ("a.1003.exr", "a.1005.exr", None),
        ("a.1003.exr", "a.1001.exr", "a.1001.exr is one still; for its sequence, give a.####.exr"),
        ("a.1006.EXR", "a.####.exr", "a.1006.EXR is left out"),
        ("a.01000.exr", "a.####.exr", "a.01000.exr is left out"),
        ("b.tif", "b.tif", "viewers turn or flip b.tif"),
    ],
)
def test_files_that_may_not_be_as_meant_are_pointed_out(gappy, caplog, other, name, note):
    caplog.set_level("INFO")
    save(gappy.with_name(other), flat(0), Orientation=3)
    reading(gappy.with_name(name)).pull("plate")
    assert note in caplog.text if note else not caplog.text


def test_another_kind_of_movie_is_named_as_such(tmp_path):
    (tmp_path / "a.mkv").write_bytes(bytes(100))
    with pytest.raises(CleanplateError, match=r"nor a movie named \.mov"):
        reading(tmp_path / "a.mkv").pull("plate")


@pytest.mark.parametrize(
    ("missing", "frame", "value"), [("hold", 1004, 2), ("hold", 999, 1), ("black", 1004, 0)]
)
def test_missing_frames_can_be_held_or_black(gappy, missing, frame, value):
    pixels = whole(reading(gappy, missing=missing, frames="999-1005"), frame)
    assert np.array_equal(pixels, flat(value))


def test_a_held_frame_follows_the_file_it_holds(gappy):
    from cleanplate.nodes.reader import Reader

    assert Reader(path=gappy, missing="hold").files_read(1004) == [gappy.with_name("a.1002.exr")]


def test_frames_trims_the_sequence(gappy):
    with reading(gappy, frames="1002-1003").open() as session:
        assert list(session.frames("plate")) == [1002, 1003]


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("a.######.exr", {}, r"did you mean a\.####\.exr"),
        ("a.####.EXR", {}, r"did you mean a\.####\.exr"),
        ("", {}, "is a folder"),
        ("nowhere/a.exr", {}, "there is no folder"),
        ("a.####.exr", {"frames": "1-9"}, "has frames 1001-1005"),
        ("a.####.exr", {"frames": "9-1"}, "not a first and last frame"),
        ("a.####.exr", {"colour_space": "ACEScgg"}, "did you mean 'ACEScg'"),
    ],
)
def test_mistakes_are_explained(gappy, name, parameters, message):
    with pytest.raises(CleanplateError, match=message):
        whole(reading(gappy.parent / name, **parameters))


@pytest.mark.parametrize("extension", ["exr", "dpx", "tif", "png", "jpg"])
@pytest.mark.parametrize("share", [0, 0.002, 0.5, 0.95])
def test_a_truncated_file_is_an_error(tmp_path, extension, share):
    path = save(tmp_path / f"a.{extension}", noise((200, 90, 3), np.uint8))
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
    with pytest.raises(CleanplateError, match=rf"cannot read .*a\.{extension}: \S"):
        whole(reading(path))


def test_deep_files_are_refused(tmp_path):
    spec = header(flat(0))
    spec.deep = True
    deep = oiio.ImageBuf(spec)
    assert deep.write(str(tmp_path / "a.exr"))
    with pytest.raises(CleanplateError, match="it is deep"):
        whole(reading(tmp_path / "a.exr"))


def test_subsampled_files_are_refused(tmp_path):
    path = save(tmp_path / "a.exr", flat(0), ["Y", "RY", "BY"])
    record = b"RY\0" + struct.pack("<2i", 1, 0)
    full, halved = record + struct.pack("<2i", 1, 1), record + struct.pack("<2i", 2, 2)
    path.write_bytes(path.read_bytes().replace(full, halved))
    with pytest.raises(CleanplateError, match="Subsampled"):
        whole(reading(path))


def test_an_absurd_size_is_refused(tmp_path):
    path = save(tmp_path / "a.exr", flat(0), display=(0, 0, 60_000, 60_000))
    with pytest.raises(CleanplateError, match="past the limit"):
        whole(reading(path))


@pytest.mark.parametrize(
    "layout",
    [
        {"compression": "zips"},
        {"compression": "piz"},
        {"tile": 48},
        {"openexr__lineOrder": "decreasingY"},
    ],
)
def test_any_region_of_an_overscan_plate(tmp_path, layout):
    pixels = noise((211, 53, 4))
    path = save(tmp_path / "a.exr", pixels, corner=(-7, -9), display=(0, 0, 40, 190), **layout)
    padded = np.pad(pixels[..., :3], ((11, 20), (13, 20), (0, 0)))  # From (-20, -20).
    with reading(path).open() as session:
        image = session.pull("plate")
        assert image.display_window == Region(0, 0, 40, 190)
        for region in (Region(3, 50, 9, 130), Region(-20, -20, 60, 220), Region(50, 0, 55, 3)):
            expected = padded[region.within(Region(-20, -20, 66, 222))]
            assert np.array_equal(image.linear(region), expected)


def test_channels_of_every_part_can_be_named(tmp_path):
    rgb, depth = noise((6, 8, 3)), noise((3, 4), np.float32)
    parts = [
        (rgb, header(rgb, name="main")),
        (depth, header(depth, ["Z"], (2, 1), (0, 0, 8, 6), name="depth")),
    ]
    with reading(save_parts(tmp_path / "a.exr", parts)).open() as session:
        image = session.pull("plate")
        assert image.channels == ("R", "G", "B", "depth.Z")
        assert np.array_equal(image.channel("depth.Z", Region(2, 1, 6, 4)), depth)


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("a.png", flat(128, np.uint8)),
        ("a.png", flat(128, np.uint8, (6, 8))),
        ("a.tif", flat(128 * 257, np.uint16)),
        ("a.jpg", flat(128, np.uint8)),
    ],
)
def test_untagged_integers_are_assumed_srgb_aloud(tmp_path, caplog, name, pixels):
    with caplog.at_level(logging.INFO, "cleanplate"):
        linear = whole(reading(save(tmp_path / name, pixels)))
    assert linear == pytest.approx(flat(MID_GREY_SRGB, np.float32), abs=1e-4)
    assert f"assuming {name} is sRGB" in caplog.text


def test_a_dpx_marked_709_is_video(tmp_path):
    path = save(tmp_path / "a.dpx", np.zeros((4, 4, 3), np.uint16), dpx__Transfer="ITU-R 709-4")
    assert reading(path).pull("plate").colour_space.name == "Gamma 2.4 Encoded Rec.709"


def test_a_stated_space_is_used_silently_and_unclamped(tmp_path, caplog):
    path = save(tmp_path / "a.exr", flat((0, (np.log2(0.18) + 9.72) / 17.52, 1), np.float32))
    with caplog.at_level(logging.INFO, "cleanplate"):
        linear = whole(reading(path, colour_space="acescct"))
    assert linear[0, 0] == pytest.approx([-0.006917, 0.18, 222.86], rel=1e-3)
    assert "assuming" not in caplog.text


ACESCG = (0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767)


@pytest.mark.parametrize(
    "tags", [{"chromaticities": ("float[8]", ACESCG)}, {"colorInteropID": "lin_ap1_scene"}]
)
def test_linear_primaries_are_detected_and_left_alone(tmp_path, tags):
    pixels = noise((6, 8, 3))
    graph = reading(save(tmp_path / "a.exr", pixels, **tags))
    assert graph.pull("plate").colour_space.name == "ACEScg"
    assert np.array_equal(whole(graph), pixels)


STUDIO_CONFIG = """\
ocio_profile_version: 2
roles: {scene_linear: work, default: work}
file_rules:
  - !<Rule> {name: scans, colorspace: squared, pattern: "*scan*", extension: "*"}
  - !<Rule> {name: Default, colorspace: default}
displays: {monitor: [!<View> {name: plain, colorspace: work}]}
colorspaces:
  - !<ColorSpace> {name: work}
  - !<ColorSpace> {name: squared, to_scene_reference: !<ExponentTransform> {value: [2, 2, 2, 1]}}
"""


def test_a_studios_config_and_file_rules(tmp_path, monkeypatch):
    (tmp_path / "config.ocio").write_text(STUDIO_CONFIG)
    monkeypatch.setenv("OCIO", str(tmp_path / "config.ocio"))
    assert whole(reading(save(tmp_path / "scan.exr", flat(0.5)))) == pytest.approx(0.25, abs=1e-4)
    assert reading(save(tmp_path / "a.exr", flat(0.5))).pull("plate").colour_space.name == "work"


def test_a_missing_config_is_an_error(tmp_path, monkeypatch):
    path = save(tmp_path / "a.exr", flat(0.5))
    monkeypatch.setenv("OCIO", str(tmp_path / "gone.ocio"))
    with pytest.raises(CleanplateError, match=r"colour config .*gone\.ocio"):
        whole(reading(path))


def test_half_scale_averages_and_keeps_the_odd_edge(tmp_path):
    pixels = noise((9, 7, 3), np.float32)
    proxy = whole(reading(save(tmp_path / "a.exr", pixels)), scale=0.5)
    padded = np.pad(pixels, ((0, 1), (0, 1), (0, 0)), "edge")
    assert proxy == pytest.approx(padded.reshape(5, 2, 4, 2, 3).mean(axis=(1, 3)), abs=1e-5)


@pytest.mark.parametrize("scale", [0.1, 0.3, 1 / 3, 0.75])
def test_a_proxy_matte_covers_what_its_pixels_touched(tmp_path, scale):
    plate = flat(0, shape=(41, 53, 3))
    plate[11:18, 20:31] = np.nan
    roto = save(tmp_path / "b.exr", flat(1, shape=(7, 11)), corner=(20, 11), display=(0, 0, 53, 41))
    touched = np.isnan(whole(reading(save(tmp_path / "a.exr", plate)), scale=scale)[..., 0])
    with reading(roto).open(scale=scale) as session:
        matte = session.pull("plate")
        assert np.array_equal(matte.channel("Y", matte.display_window) > 0, touched)


def test_missing_frames_do_not_each_list_the_folder(tmp_path, monkeypatch):
    for frame in (1, 200):
        save(tmp_path / f"a.{frame}.exr", flat(frame))
    listings, frames = [], FilePattern.frames
    monkeypatch.setattr(FilePattern, "frames", lambda self: listings.append(self) or frames(self))
    graph = Graph()
    graph.add("a", "Reader", path=tmp_path / "a.#.exr", missing="hold")
    with graph.open() as session:
        assert len({session.key("a", frame) for frame in range(1, 201)}) == 200
    assert len(listings) < 5
