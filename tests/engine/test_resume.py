import os
import subprocess
import sys

import pytest

from cleanplate.api import atomic_path
from cleanplate.engine.media.atomic import Leftovers

from support.toys import CALLS, Add, Analyse, Count, Load, Reel, Save, calls, chain

KILLED_WHILE_WRITING = """
import os, pathlib, sys
from cleanplate.engine.media.atomic import atomic_path
with atomic_path(pathlib.Path(sys.argv[1])) as partial:
    partial.write_text("half")
    os._exit(9)
"""


def redone(graph, frames=None, **options):
    CALLS.clear()
    graph.render(frames, resume=True, **options)
    return calls("count")


def counting(folder, **parameters):
    return chain(Count(last=5, **parameters), Save(path=folder / "out#"))


def test_only_missing_and_changed_files_are_redone(tmp_path):
    counting(tmp_path).render("1-4")
    (tmp_path / "out2").unlink()
    (tmp_path / "out3").write_text("painted")
    assert redone(counting(tmp_path)) == [2, 3, 5]
    assert (tmp_path / "out3").read_text() == "3"
    assert redone(counting(tmp_path)) == []


def test_another_graph_or_scale_is_stale_and_so_is_the_first_afterwards(tmp_path):
    counting(tmp_path).render()
    assert redone(counting(tmp_path, gain=10), "2") == [2]
    assert redone(counting(tmp_path)) == [2]
    assert len(redone(counting(tmp_path), scale=0.5)) == 5


def test_a_changed_input_is_stale(tmp_path):
    (tmp_path / "offset").write_text("1")
    graph = chain(Count(last=2))
    graph.add("offset", Load(path=tmp_path / "offset"))
    graph.add("sum", Add, {"terms": ["end", "offset"]})
    graph.add("out", Save(path=tmp_path / "out#"), {"source": "sum"})
    graph.render()
    (tmp_path / "offset").write_text("10")
    assert redone(graph) == [1, 2]
    assert (tmp_path / "out2").read_text() == "12"


def test_done_frames_need_no_analysis(tmp_path):
    graph = chain(Count(), Analyse(), Save(path=tmp_path / "out#"))
    graph.render(cache=tmp_path / "cache")
    entries = sorted(tmp_path.glob("cache/*/*"), key=lambda path: path.stat().st_size)
    for analysis in entries[10:]:
        analysis.unlink()
    assert (len(entries), redone(graph, cache=tmp_path / "cache")) == (20, [])


def test_a_movie_is_done_or_redone_as_a_whole(tmp_path):
    graph = chain(Count(last=5), Reel(path=tmp_path / "reel"))
    graph.render("1-4")
    assert redone(graph, "1-4") == []
    assert redone(graph) == [1, 2, 3, 4, 5]


def test_what_a_killed_writer_left_is_cleared_with_its_frame(tmp_path):
    counting(tmp_path).render()
    for name in ("out2", "another"):
        subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, tmp_path / name])
    assert len(list(tmp_path.glob(".*"))) == 2
    assert redone(counting(tmp_path)) == [2]
    assert len(list(tmp_path.glob(".*"))) == 1


def test_a_writer_that_is_taken_for_dead_loses_nothing(tmp_path):
    path = tmp_path / "frame"
    with atomic_path(path) as slow:
        slow.write_text("same")
        leftovers = Leftovers([path])
        with atomic_path(path) as quick:
            quick.write_text("same")
        leftovers.remove(path)
        assert not slow.exists()
    assert os.listdir(tmp_path) == ["frame"]
    with pytest.raises(FileNotFoundError), atomic_path(path):
        pass
