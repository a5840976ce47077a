"""`track`, and the options of `remove` that track or draw."""

import numpy as np
import pytest
from PIL import Image

from cleanplate.api import Graph, Keys, TrackKey
from cleanplate.api.marks import parse_key, parse_shapes

from support.files import same_bits
from support.shots import Shot, decibels, load_frames, pan, save_frames
from support.tracking import BLUE, Rolling, marker_shot, overlap, with_ball


@pytest.fixture
def shot(tmp_path):
    return Rolling(tmp_path, [40 + 9 * t for t in range(10)])


def test_track_reads_a_png_and_its_saved_graph_does_the_same(cleanplate, shot, tmp_path):
    Image.fromarray(np.uint8(255 * shot.mattes[0])).save(drawn := tmp_path / "my ${mask}=1.png")
    words = ["track", shot.plate, "--key", f"1001={drawn}", "--key", "1008=box:86,39,121,74"]
    words += ["--method", "flow", "--output", shot.output]
    assert cleanplate(*words)[0] == 0
    found = load_frames(shot.output)
    assert min(map(overlap, found, shot.mattes, strict=True)) > 0.9
    assert cleanplate(*words, "--save-graph", tmp_path / "track.yaml")[0] == 0
    Graph.load(tmp_path / "track.yaml").render(cache=tmp_path / "other")
    assert all(map(same_bits, found, load_frames(shot.output), strict=True))


@pytest.mark.parametrize("extension", ["png", "tif", "jpg", "dpx"])
def test_a_matte_can_be_written_in_other_formats(cleanplate, shot, tmp_path, extension):
    words = ["--key", shot.key(0), "--method", "flow", "--frames", "1002"]
    assert (
        cleanplate("track", shot.plate, *words, "--output", tmp_path / f"m.#.{extension}")[0] == 0
    )
    [written] = load_frames(tmp_path / f"m.####.{extension}")
    assert overlap(written[..., -1] / written.max(), shot.mattes[1]) > 0.9


def test_remove_tracks_what_goes_and_what_stays(cleanplate, shot):
    shot.frames, kept = zip(*(with_ball(f, 85, 82, 12, BLUE) for f in shot.frames), strict=True)
    shot.save()
    keys = ["--key", shot.key(0), "--holdout-key", shot.key(0, kept[0], "kept")]
    assert (
        cleanplate("remove", shot.plate, *keys, "--tracker", "flow", "--output", shot.output)[0]
        == 0
    )
    for t, clean in enumerate(load_frames(shot.output)):
        assert decibels(clean, shot.backgrounds[t], shot.mattes[t] * (1 - kept[t])) > 27
        assert same_bits(clean[74:90, 78:92], shot.frames[t][74:90, 78:92])


def test_remove_takes_markers_off(cleanplate, tmp_path):
    pictures, centres, _ = zip(*marker_shot(10), strict=True)
    keys = [f"--key=1001=marker:{at.real},{at.imag},3" for at in centres[0]]
    plate, output = save_frames(tmp_path, "plate", pictures), tmp_path / "clean.####.exr"
    bars = [np.float32(np.median(picture[..., 1], axis=0) < 0.15)[None] for picture in pictures]
    holdout = save_frames(tmp_path, "bar", [bar.repeat(112, axis=0) for bar in bars])
    assert cleanplate("remove", plate, *keys, "--holdout", holdout, "--output", output)[0] == 0
    for picture, clean, bar in zip(pictures, load_frames(output), bars, strict=True):
        assert (picture[..., 0] * (1 - bar)).max() > 0.7
        assert (clean[..., 0] * (1 - bar)).max() < 0.15


def test_remove_draws_boxes_and_wires(cleanplate, tmp_path):
    mattes = np.zeros((8, 112, 176), np.float32)
    mattes[:, :, 130:133] = 1
    for t in range(8):
        mattes[t, 20:40, 30 + t : 50 + t] = 1
    shot = Shot(tmp_path, pan(8), list(mattes))
    shapes = ["--box", "1001=30,20,50,40", "--box", "1008=37,20,57,40"]
    shapes += ["--wire", "131.5,0,131.5,112", "--wire-width", "3"]
    assert cleanplate("remove", shot.plate, *shapes, "--output", shot.output)[0] == 0
    for clean, plate, truth, matte in zip(
        load_frames(shot.output), shot.frames, shot.truth, mattes, strict=True
    ):
        assert same_bits(clean[matte == 0], plate[matte == 0])
        assert decibels(clean, truth, matte) > 30


def test_keys_are_read_as_people_type_them():
    assert parse_key(" dog : -3 = Box: (1, 2) (3.5, 4) ") == TrackKey(
        -3, box=(1, 2, 3.5, 4), object="dog"
    )
    assert str(parse_key(r"1001=C:\roto\a=b.png").mask) == r"C:\roto\a=b.png"
    assert parse_shapes(["1,2,3,4", "5-9=1,2,3,4", "a:5=1,2,3,4", "5=0,0,1,1", "a:9=2,2,4,4"]) == [
        {"points": [1, 2, 3, 4]},
        {"points": [1, 2, 3, 4], "first": 5, "last": 9},
        {"points": Keys({5: [1, 2, 3, 4], 9: [2, 2, 4, 4]})},
        {"points": Keys({5: [0, 0, 1, 1]})},
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "nothing to remove"),
        (["--key", "mask.png"], "is not [NAME:]FRAME=MASK"),
        (["--key", "1001=box:1,2,3"], "should end in box:X,Y,X,Y"),
        (["--key", "1001=point:1,nan"], "should have numbers"),
        (["--box", "1,2,3,4", "--tracker", "flow"], "no key to track from"),
        (["--box", "1,2,3,4", "--wire-width", "2"], "no wire"),
        (["--box", "1,2,3"], "needs x and y of 2 points"),
        (["--box", "x=1,2,3,4"], "is not [NAME:][FRAME=]"),
        (["--box", "1001=1,2,3,4", "--box", "1001=5,6,7,8"], "give each shape a NAME"),
        (["--wire", "1001=1,2,3,4", "--wire", "1002=1,2,3,4,5,6"], "as many points"),
    ],
)
def test_mistakes_are_refused(cleanplate, tmp_path, words, message):
    code, _, error = cleanplate("remove", "plate.#.exr", *words, "--output", tmp_path / "o.#.exr")
    assert code == 2
    assert message in error
