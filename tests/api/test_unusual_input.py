"""Whole removals, from plates and mattes as they come from elsewhere."""

import os

import numpy as np
import pytest

from cleanplate.api import (
    IMAGE,
    CleanplateError,
    Graph,
    GraphError,
    NodeError,
    remove_arrays,
    remove_graph,
)
from cleanplate.engine.media.colour import named_space

from support.files import pixels_of, save
from support.shots import PAINT, Shot, decibels, disc, display, load_frames, pan

SIZE = (48, 64)
HOLE = disc(32, 24, 8, SIZE)


def codes(values, kind=np.uint8):
    return np.rint(values.clip(0, 1) * np.iinfo(kind).max).astype(kind)


def remove(folder, plates, mask, extension="exr", first=1, headers=({},) * 4, **options):
    """The frames before and after, in the order of their names."""
    for frame, plate, header in zip(range(first, first + 4), plates, headers, strict=True):
        save(folder / f"plate.{frame:04d}.{extension}", plate, **header)
    plate, output = (folder / f"{name}.####.{extension}" for name in ("plate", "out"))
    remove_graph(plate, mask, output, **options).render()
    files = [sorted(folder.glob(f"{name}.*")) for name in ("plate", "out")]
    return [[pixels_of(file) for file in shot] for shot in files]


def painted(truth):
    return [np.where(HOLE[..., None] > 0, np.float32(PAINT), frame) for frame in truth]


@pytest.mark.parametrize(
    ("extension", "stored", "header"),
    [
        ("PNG", lambda rgb: codes(display(rgb), np.uint16), {}),
        ("png", lambda rgb: codes(display(rgb[..., :1])), {}),
        ("dpx", lambda rgb: codes(0.6 * display(rgb), np.uint16), {"oiio__BitsPerSample": 10}),
        ("exr", lambda rgb: np.dstack([rgb, np.ones(SIZE, np.float32)]) / 2, {}),
        ("exr", lambda rgb: rgb * (rgb == np.float32(PAINT)), {}),
    ],
    ids=["16 bits", "grey", "log", "premultiplied", "black"],
)
def test_plates_of_every_kind_with_negative_frames(tmp_path, extension, stored, header):
    truth, mask = pan(4, size=SIZE), save(tmp_path / "mask.exr", HOLE)
    plates = map(stored, painted(truth))
    before, after = remove(tmp_path, plates, mask, extension, -2, [header] * 4)
    for old, new, frame in zip(before, after, [1, 0, 2, 3], strict=True):
        assert new.dtype == old.dtype
        np.testing.assert_array_equal(new[HOLE == 0], old[HOLE == 0])
        true = stored(truth[frame]).astype(float)
        assert np.abs(new - true)[HOLE > 0].mean() <= 0.03 * true.mean()


def test_a_plate_may_change_its_size(tmp_path):
    truth = pan(4, size=(64, 96))
    truth[:2] = [frame[:48, :64] for frame in truth[:2]]
    holes = [disc(32, 24, 8, frame.shape[:2]) for frame in truth]
    for number, hole in enumerate(holes, 1):
        save(tmp_path / f"mask.{number}.exr", hole)
    plates = [frame * (1 - hole[..., None]) for frame, hole in zip(truth, holes, strict=True)]
    _, after = remove(tmp_path, plates, tmp_path / "mask.#.exr")
    assert min(map(decibels, after, truth, holes, strict=True)) > 30
    graph = remove_graph(tmp_path / "plate.####.exr", tmp_path / "mask.1.exr", tmp_path / "x.#.exr")
    with pytest.raises(CleanplateError, match=r"mask.1.exr is 64x48, but .*0003.exr is 96x64"):
        graph.render(threads=1)


def test_an_inverted_mask_is_pointed_out_and_can_be_turned(tmp_path, caplog):
    caplog.set_level("INFO")
    truth, mask = pan(4, size=SIZE), save(tmp_path / "mask.png", codes(1 - HOLE))
    _, after = remove(tmp_path, painted(truth), mask, invert_masks=True)
    assert min(map(decibels, after, truth, [np.ones(SIZE)] * 4, strict=True)) > 40
    assert "inverted?" not in caplog.text
    remove_graph(tmp_path / "plate.####.exr", mask, tmp_path / "out.####.exr").pull("mask")
    assert "should it be inverted?" in caplog.text


def test_a_mask_with_other_frame_numbers_says_which(tmp_path):
    for frame in (1001, 1002):
        save(tmp_path / f"mask.{frame}.exr", HOLE)
    with pytest.raises(CleanplateError, match="the sequence has frames 1001-1002"):
        remove(tmp_path, pan(4, size=SIZE), tmp_path / "mask.####.exr")


@pytest.fixture
def shot(tmp_path):
    return Shot(tmp_path, pan(4, size=SIZE), HOLE)


def command(shot, *options):
    return "remove", shot.plate, "--mask", shot.mask, "--output", shot.output, *options


@pytest.mark.parametrize("count", [1, 2])
def test_the_shortest_shots(tmp_path, count):
    assert min(Shot(tmp_path, pan(count, size=SIZE), HOLE).scores()) > 18


def test_a_plate_too_small_to_analyse_is_refused(shot):
    with pytest.raises(GraphError, match="is 7x5 at this render's scale, and needs at least 8"):
        shot.graph().render(scale=0.1)
    shot.graph().render(scale=1 / 6)
    assert load_frames(shot.output)[0].shape == (8, 11, 3)


def test_gaps_in_plates_and_mattes_can_be_bridged_from_the_command_line(shot, cleanplate):
    for name in ("plate.1002.exr", "mask.1004.exr"):
        (shot.folder / name).unlink()
    code, _, errors = cleanplate(*command(shot))
    assert code == 1
    assert "plate.1002.exr is missing" in errors
    code, _, errors = cleanplate(*command(shot, "--missing", "hold", "--missing-mattes", "black"))
    assert code == 0
    assert "the mask is empty or held out on some frames" in errors
    first, _, _, last = load_frames(shot.output)
    assert decibels(first, shot.truth[0], HOLE) > 18
    np.testing.assert_array_equal(last, shot.frames[3])


def test_a_mask_over_everything_is_refused_unless_some_frame_is_clear(tmp_path):
    truth, full = pan(4, speed=(0, 0), size=SIZE), np.ones(SIZE, np.float32)
    with pytest.raises(GraphError, match="nothing to fill from"):
        Shot(tmp_path, truth, full).clean()
    assert not (tmp_path / "out").exists()
    assert Shot(tmp_path, truth, [0 * full, full, 0 * full, 0 * full]).scores()[0] > 30


def test_a_hole_in_the_plates_alpha_is_pointed_out_and_can_be_filled(tmp_path, caplog):
    caplog.set_level("INFO")
    truth, mask = pan(4, size=SIZE), save(tmp_path / "mask.exr", HOLE)
    plates = [np.dstack([frame, np.ones_like(HOLE)]) * (1 - HOLE[..., None]) for frame in truth]
    _, after = remove(tmp_path, plates, mask, channels=["A"])
    assert min(frame[..., 3].min() for frame in after) > 0.99
    assert "not opaque" not in caplog.text
    remove(tmp_path, plates, mask)
    assert "add A to channels" in caplog.text


@pytest.mark.parametrize(
    ("plate", "stated", "paint"),
    [
        ("tagged.exr", None, "untagged.exr"),
        ("mistagged.exr", "ACEScg", "mistagged.exr"),
        ("log.dpx", "ARRI LogC4", "log.dpx"),
        ("log.dpx", "ARRI LogC4", "log.tif"),
        ("log.dpx", "ARRI LogC4", "linear.exr"),
    ],
)
def test_a_clean_plate_is_in_its_plates_colour_space(tmp_path, plate, stated, paint):
    picture = pan(1, size=SIZE)[0] * np.float32([1.5, 1, 0.3])
    log = named_space("ARRI LogC4")

    def saved(prefix, name, linear):
        tags = {"tagged.exr": "lin_ap1_scene", "mistagged.exr": "lin_rec709_scene"}
        header = {"colorInteropID": tags[name]} if name in tags else {}
        stored = codes(log.encode(linear), np.uint16) if "log" in name else linear
        return save(tmp_path / f"{prefix} {name}", stored, **header)

    source, mask = saved("plate", plate, *painted([picture])), save(tmp_path / "mask.exr", HOLE)
    options = {"colour_space": stated, "clean_plates": [(1, saved("paint", paint, picture))]}
    fill = remove_graph(source, mask, "unused.exr", **options).pull("fill", 1, IMAGE)
    np.testing.assert_allclose(fill.linear(fill.data_window), picture, rtol=0.01)


def test_an_output_folder_that_cannot_be_written_is_found_before_any_analysis(shot, monkeypatch):
    stages = []
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda path, mode: path != shot.folder)
        with pytest.raises(NodeError, match=r"out, frame 1001: cannot write .* is read-only"):
            shot.graph().render(progress=stages.append)
    shot.output.parent.touch()
    with pytest.raises(NodeError, match="out is not a folder"):
        shot.graph().render(progress=stages.append)
    assert not stages


def test_shared_analysis_goes_by_the_first_node_that_needs_it(shot):
    stages = []
    shot.graph().render(progress=stages.append)
    assert stages[0].stage == "visible.layout"


def test_a_plate_of_signed_integers_is_refused_but_a_mask_may_be():
    plates, masks = np.full((1, 16, 16, 3), 128), np.zeros((1, 16, 16), int)
    masks[:, 6:9, 6:9] = 1
    with pytest.raises(GraphError, match="int64 has no white"):
        remove_arrays(plates, masks)
    assert (np.array(remove_arrays(plates.astype(np.uint8), masks)) == 128).all()


def test_a_misspelt_method_is_refused():
    with pytest.raises(GraphError, match="did you mean 'vrn'"):
        remove_graph("plate.#.exr", "mask.#.exr", "out.#.exr", method="VRN")


@pytest.mark.parametrize("words", [("--key", "1=~nobody9/m.png"), ("--clean-plate", "1=~p.exr")])
def test_a_tilde_that_names_no_user_is_part_of_the_path(tmp_path, cleanplate, words):
    shot = Shot(tmp_path, pan(1), disc())
    code, _, error = cleanplate(
        "remove", shot.plate, "--mask", shot.mask, "--output", shot.output, *words
    )
    assert code == 2 and "~" in error


def test_an_unset_environment_variable_is_not_taken_for_a_folder(monkeypatch):
    monkeypatch.delenv("SHOW", raising=False)
    graph = Graph()
    graph.add("plate", "Reader", path="$SHOW/plate.####.exr")
    with pytest.raises(GraphError, match="not read from the environment"):
        graph.validate()


def test_a_file_that_cannot_be_written_is_named(tmp_path, cleanplate):
    (tmp_path / "file").touch()
    code, _, error = cleanplate("cache", "limit", "5G", "--cache", tmp_path / "file")
    assert code == 1 and f"cannot write {tmp_path}" in error


def test_a_graph_of_too_many_nodes_is_refused(tmp_path):
    nodes = "".join(f"  n{n}: {{type: Reader, path: a.exr}}\n" for n in range(2001))
    (tmp_path / "g.yaml").write_text(f"version: 1\nnodes:\n{nodes}")
    with pytest.raises(GraphError, match=r"2,?000"):
        Graph.load(tmp_path / "g.yaml").validate()
