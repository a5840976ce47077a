import time
from threading import Event

import pytest

from cleanplate.api import Cancelled, NodeError

from support.toys import CALLS, Count, Filter, Reel, Save, calls, chain


class Uneven(Filter):
    fails_on: int | None = None

    def render(self, ctx):
        time.sleep(0.004 * (ctx.frame % 3 == 1))
        if ctx.frame == self.fails_on:
            raise OSError("the disk is gone")
        return ctx.fetch("source")


@pytest.mark.parametrize("threads", [1, 4])
def test_frames_arrive_in_order_and_few_wait(tmp_path, threads):
    CALLS.clear()
    chain(Count(last=30), Uneven(), Reel(path=tmp_path / "reel")).render(threads=threads)
    assert (tmp_path / "reel").read_text().split() == [str(n) for n in range(1, 31)]
    ahead = 0
    for kind, _ in CALLS:
        ahead += {"count": 1, "append": -1}.get(kind, 0)
        assert ahead <= threads


def test_writers_go_through_the_shot_together(tmp_path):
    CALLS.clear()
    graph = chain(Count(last=40), Reel(path=tmp_path / "one"))
    graph.add("two", Reel(path=tmp_path / "two"), {"source": "n0"})
    graph.add("files", Save(path=tmp_path / "frame#"), {"source": "n0"})
    graph.render("3-40", threads=1, memory=8192)
    assert calls("count") == list(range(3, 41))
    assert (tmp_path / "one").read_text() == (tmp_path / "two").read_text()
    assert (tmp_path / "frame40").read_text() == "40"


def test_a_failure_or_a_cancel_leaves_no_file(tmp_path):
    with pytest.raises(NodeError, match="n1, frame 7: the disk is gone"):
        chain(Count(), Uneven(fails_on=7), Reel(path=tmp_path / "reel")).render(threads=3)
    cancel = Event()
    with pytest.raises(Cancelled):
        chain(Count(), Reel(path=tmp_path / "reel")).render(
            threads=3, cancel=cancel, progress=lambda state: state.done == 2 and cancel.set()
        )
    assert list(tmp_path.iterdir()) == []
