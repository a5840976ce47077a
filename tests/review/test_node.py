import json

import numpy as np
import pytest

from cleanplate.api import Graph
from cleanplate.review.node import Review

from support.files import copy, save
from support.shots import FIRST, Shot, disc, pan, save_frames

GREY = np.full((12, 20, 3), 0.18, np.float32)


def delivered(folder, frame=1, kind="summary"):
    script = (folder / "frames" / f"{kind}.{frame}.js").read_text()
    return json.loads(script[script.index("{") : script.rindex("}") + 1])


def test_remove_reviews_what_it_writes_and_so_does_its_saved_graph(cleanplate, tmp_path):
    shot = Shot(tmp_path, pan(3), disc())
    origin, saved = tmp_path / "origin.####.exr", tmp_path / "graph.yaml"
    remove = "remove", shot.plate, "--mask", shot.mask, "--output", shot.output
    assert cleanplate(*remove, "--review", tmp_path / "a", "--save-graph", saved)[0] == 0
    code, _, log = cleanplate("run", saved)
    assert code == 0
    assert f"the page is {tmp_path / 'a' / 'index.html'}" in log
    summary = delivered(tmp_path / "a", FIRST + 1)
    assert (summary["changed"], summary["outside"]) == (disc().sum(), 0)
    assert 0 < summary["doubt"] < disc().sum()

    assert cleanplate(*remove, "--provenance", origin, "--review", tmp_path / "b")[0] == 0
    review = "review", shot.plate, shot.output, "--mask", shot.mask, "--provenance", origin
    assert cleanplate(*review, "--output", tmp_path / "c")[0] == 0
    contents = [[f.read_bytes() for f in sorted((tmp_path / n).rglob("*.*"))] for n in "abc"]
    assert len(contents[0]) == 7
    assert contents[0] == contents[1] == contents[2]


def test_a_title_cannot_end_the_script_that_holds_it(tmp_path):
    graph = Graph()
    graph.add("plate", "Reader", path=save(tmp_path / "a.exr", GREY))
    review = Review(path=tmp_path, title="</script><b>")
    graph.add("review", review, {"before": "plate", "after": "plate"})
    graph.render()
    assert "<b>" not in (tmp_path / "index.html").read_text().partition('id="facts"')[2]


def test_nan_and_inf_count_only_where_they_changed(cleanplate, tmp_path):
    before = GREY.copy()
    before[2, 2], before[3, 3], before[4, 4] = np.nan, np.inf, -1
    after = before.copy()
    after[8, 8] = np.nan
    shots = save(tmp_path / "a.exr", before), save(tmp_path / "b.exr", after)
    assert cleanplate("review", *shots, "--output", tmp_path)[0] == 0
    assert delivered(tmp_path)["changed"] == 1


def test_other_primaries_are_shown_as_the_same_colour(cleanplate, tmp_path):
    plain = save(tmp_path / "rec709.exr", GREY * np.float32([3, 1, 0.5]))
    wide = copy(plain, tmp_path / "acescg.exr", colour_space="ACEScg")
    for still in (plain, wide):
        assert cleanplate("review", still, still, "--output", tmp_path / still.stem)[0] == 0
    one, other = (delivered(tmp_path / still.stem, kind="pictures") for still in (plain, wide))
    assert one["before"] == other["before"]


def test_only_the_frames_of_both_shots_are_reviewed(cleanplate, tmp_path):
    shots = save_frames(tmp_path, "a", [GREY] * 3), save_frames(tmp_path, "b", [GREY] * 2)
    assert cleanplate("review", *shots, "--output", tmp_path)[0] == 0
    assert len(list(tmp_path.glob("frames/summary.*"))) == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.exr", "small.exr"], "small.exr is 10x12"),
        (["a.exr", "a.exr", "--mask", "small.exr"], "small.exr is 10x12"),
        (["a.exr", "a.exr", "--provenance", "a.exr"], "no channel or layer 'provenance.filled'"),
        (["early.#.exr", "late.#.exr"], "before has frames 1, and after has 7"),
        (["a.exr", "a.exr", "--output", "site"], "index.html, which is not a review page"),
    ],
)
def test_mistakes_are_explained(cleanplate, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    for name in ("a.exr", "early.1.exr", "late.7.exr"):
        save(tmp_path / name, GREY)
    save(tmp_path / "small.exr", GREY[:, :10])
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "index.html").write_text("mine")
    code, _, log = cleanplate("review", "--output", "out", *words)
    assert code
    assert message in log
    assert not (tmp_path / "out").exists()
    assert (tmp_path / "site" / "index.html").read_text() == "mine"
