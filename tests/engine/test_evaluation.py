import logging
import os
import sys
import threading
import time
import tracemalloc

import numpy as np
import pytest

from cleanplate.api import Cancelled, CleanplateError, Graph, GraphError, Keys, NodeError, Region
from cleanplate.engine.contract.node import ThreadSafety
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.graph.check import LONGEST_CHAIN
from cleanplate.kernels.threads import share

from support.toys import CALLS, NUMBER, TEXT, Add, Analyse, Count, Filter, Load, Save, calls, chain


def setup_function():
    CALLS.clear()


@pytest.fixture
def seven(tmp_path):
    (tmp_path / "7").write_text("7")
    return tmp_path / "7"


class Neighbours(Filter):
    def frames_needed(self, ctx):
        return {"source": range(ctx.frame - 1, ctx.frame + 2)}

    def render(self, ctx):
        frames = [f for f in range(ctx.frame - 1, ctx.frame + 2) if f in ctx.shot]
        return sum(ctx.fetch("source", frame) for frame in frames)


def test_each_frame_is_computed_once_however_many_threads_need_it(tmp_path):
    chain(Count(), Neighbours(), Save(path=tmp_path / "#")).render(threads=4)
    assert calls("count") == list(range(1, 11))
    assert [(tmp_path / name).read_text() for name in ("1", "5", "10")] == ["3", "15", "19"]


def test_a_finished_frames_values_make_way_for_those_that_other_frames_need(tmp_path):
    class Bulky(Filter):
        def frames_needed(self, ctx):
            return {"source": [ctx.frame, 1 + ctx.frame % 5]}

        def render(self, ctx):
            ctx.fetch("source", 1 + ctx.frame % 5)
            return np.full(100_000, ctx.fetch("source"))

    class First(Filter):
        def render(self, ctx):
            return ctx.fetch("source")[0]

    chain(Count(), Bulky(), First(), Save(path=tmp_path / "#")).render(threads=1, memory=1 << 20)
    assert calls("count") == list(range(1, 11))


def test_an_undeclared_frame_is_an_error():
    class Sneaky(Neighbours):
        frames_needed = Filter.frames_needed

    with pytest.raises(NodeError, match=r"^end, frame 2: .*frame 1 of 'source'.*does not declare"):
        chain(Count(), Sneaky()).pull("end", 2)


def test_a_key_follows_exactly_the_frames_that_are_needed():
    def keys(spike):
        graph = Graph()
        graph.add("count", Count, gain=Keys({4: 1, 5: spike, 6: 1}))
        graph.add("end", Neighbours, {"source": "count"})
        with graph.open() as session:
            return [session.key("end", frame) for frame in range(1, 11)]

    assert [f for f, a, b in zip(range(1, 11), keys(2), keys(3), strict=True) if a != b] == [
        4,
        5,
        6,
    ]


@pytest.mark.parametrize("frame", [-70, -1, 0, 63, 64, 129])
def test_the_key_of_a_long_range_covers_every_frame(frame):
    def key(spike):
        graph = Graph()
        gain = Keys({frame - 1: 1, frame: spike, frame + 1: 1})
        graph.add("count", Count, first=-70, last=129, gain=gain)
        graph.add("end", Analyse, {"source": "count"}, show="total")
        with graph.open() as session:
            return session.key("end", 0)

    assert key(2) == key(2) != key(3)


def test_a_still_serves_every_frame_and_is_read_once(tmp_path, seven):
    graph = Graph()
    terms = [graph.add("still", Load, path=seven), graph.add("count", Count)]
    graph.add(
        "out", Save, {"source": graph.add("sum", Add, {"terms": terms})}, path=tmp_path / "f#"
    )
    graph.render()
    assert len(calls("load")) == 1
    assert (tmp_path / "f10").read_text() == "17"


def test_a_graph_of_stills_renders_one_file_once(tmp_path, seven):
    with chain(Load(path=seven), Save(path=tmp_path / "f")).open() as session:
        assert session.writes("5-9") == {"end": [5]}


def test_key_frames_animate_a_still(seven):
    graph = Graph()
    graph.add(
        "sum", Add, {"terms": graph.add("still", Load, path=seven)}, offset=Keys({1: 0, 3: 2})
    )
    graph.add("end", Analyse, {"source": "sum"}, show="running")
    assert [graph.pull("end", frame) for frame in (1, 2, 3)] == [49, 64, 81]


def test_a_conversion_is_made_once_for_all_inputs(tmp_path):
    graph = chain(Count(last=2))
    for name in "ab":
        graph.add(name, Save, {"source": "end"}, path=tmp_path / f"{name}#")
    graph.render()
    assert calls("convert") == [1, 2]


def test_outputs_are_rendered_separately():
    class Both(Count):
        outputs = {"plus": NUMBER, "minus": NUMBER}

        def render(self, ctx):
            return ctx.frame if ctx.output == "plus" else -ctx.frame

    with chain(Both()).open() as session:
        assert [session.pull(name, 3) for name in ("end", "end.minus")] == [3, -3]


class Spell(Filter):
    outputs = {"text": TEXT}

    def is_identity(self, ctx):
        return "source" if ctx.fetch("source") % 2 else None

    def render(self, ctx):
        return "even"


def test_an_identity_skips_render_and_is_converted_to_the_outputs_type():
    graph = chain(Count(), Spell())
    assert [graph.pull("end", frame) for frame in (1, 2)] == ["1", "even"]


def test_an_identity_skips_the_conversion_back_to_its_inputs_type():
    class Measure(Filter):
        inputs = {"source": Input(TEXT, "Text.")}

        def is_identity(self, ctx):
            return "source"

    assert chain(Count(), Spell(), Measure()).pull("end", 2, as_type=TEXT) == "even"


class Canvas(Count):
    supports_tiles = True

    def region_of_definition(self, ctx):
        return Region(0, 0, int(100 * ctx.scale), int(50 * ctx.scale))

    def render(self, ctx):
        return ctx.region


class Blur(Filter):
    supports_tiles = True

    def regions_of_interest(self, ctx):
        return {"source": ctx.region.grown(3)}


def test_tiles_ask_upstream_only_for_their_region_of_interest():
    with chain(Canvas(), Blur()).open() as session:
        assert session.pull("end", region=Region(1, 10, 20, 20)) == Region(0, 7, 23, 23)
        assert session.pull("end") == Region(0, 0, 100, 50)


def test_a_node_without_tiles_renders_everything_at_the_render_scale():
    with chain(Canvas(), Filter(), Blur()).open(scale=0.5) as session:
        assert session.pull("end", region=Region(1, 1, 2, 2)) == Region(0, 0, 50, 25)


def test_a_memo_outlives_its_action_and_blames_its_node():
    class Lazy(Count):
        def render(self, ctx):
            return lambda tag: ctx.memo(tag, lambda: CALLS.append(("memo", tag)) or 6 // tag)

    with chain(Lazy(), Filter()).open() as session:
        load = session.pull("end", 4)
        assert [load(2), load(2), load(3)] == [3, 3, 2]
        assert calls("memo") == [2, 3]
        with pytest.raises(NodeError, match=r"^n0, frame 4: ZeroDivisionError"):
            load(0)


@pytest.mark.parametrize(
    ("safety", "together"), [(ThreadSafety.INSTANCE, "by node"), (ThreadSafety.UNSAFE, "by type")]
)
def test_thread_safety_is_honoured_without_deadlock(tmp_path, safety, together):
    busy, overlaps = set(), []

    class Fragile(Neighbours):
        thread_safety = safety
        tag: int

        def render(self, ctx):
            group = self.tag if together == "by node" else 0
            overlaps.append(group in busy)
            busy.add(group)
            time.sleep(0.001)
            value = super().render(ctx)
            busy.discard(group)
            return value

    nodes = Count(), Fragile(tag=1), Filter(), Fragile(tag=2), Save(path=tmp_path / "#")
    chain(*nodes).render(threads=4)
    assert overlaps == [False] * 20
    assert (tmp_path / "5").read_text() == "45"


def test_frames_render_at_once_and_kernels_borrow_idle_threads(tmp_path):
    meeting = threading.Barrier(4, timeout=30)

    class Wide(Count):
        def render(self, ctx):
            share(lambda block: CALLS.append(("met", meeting.wait())), [0, 1])
            return 0

    chain(Wide(last=2), Save(path=tmp_path / "#")).render(threads=4)
    assert calls("met") == [0, 1, 2, 3]


class Failing(Count):
    def begin_sequence(self, frames):
        CALLS.append(("begin", tuple(frames)))

    def end_sequence(self):
        CALLS.append(("end", 0))

    def render(self, ctx):
        if ctx.frame == 3:
            raise CleanplateError("no good")
        return super().render(ctx)


def test_an_error_names_its_node_and_frame_once_and_ends_the_sequence(tmp_path):
    with chain(Failing(), Analyse(), Save(path=tmp_path / "#")).open(threads=1) as session:
        with pytest.raises(NodeError, match=r"^n0, frame 3: no good$"):
            session.render("2-5")
        assert CALLS[0] == ("begin", (2, 3, 4, 5))
        assert CALLS[-1] == ("end", 0)
        assert calls("count") == [2]
        assert session.pull("n1", 4) == 16


def test_a_render_can_be_cancelled(tmp_path):
    cancel = threading.Event()
    with pytest.raises(Cancelled):
        chain(Count(), Save(path=tmp_path / "#")).render(
            threads=1, cancel=cancel, progress=lambda state: state.done == 2 and cancel.set()
        )
    assert calls("count") == [1, 2]


def test_a_note_is_logged_once_and_nothing_is_printed(tmp_path, caplog, capfd):
    class Chatty(Count):
        def render(self, ctx):
            ctx.note("100% fine")
            return 0

    caplog.set_level(logging.INFO)
    chain(Chatty(), Save(path=tmp_path / "#")).render(device="cpu")
    assert caplog.messages == ["n0: 100% fine"]
    assert capfd.readouterr() == ("", "")


def test_frames_outside_the_shot_are_refused(tmp_path):
    with pytest.raises(GraphError, match="has frames 1-10, and not 11-12"):
        chain(Count(), Save(path=tmp_path / "#")).render("9-12")
    assert not CALLS


def test_an_endless_shot_is_refused():
    with pytest.raises(GraphError, match="at most 1000000"):
        chain(Count(last=10**30)).open()


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_an_input_is_never_overwritten(tmp_path, seven, link):
    source = seven
    if link:
        link(seven, source := tmp_path / "link")
    (tmp_path / "again").symlink_to(tmp_path)
    graph = chain(Count(gain=2), Save(path=tmp_path / "again" / "#"))
    graph.add("unused", Load, path=source)
    with pytest.raises(GraphError, match=r"end: refusing to overwrite .*7, an input of 'unused'"):
        graph.render()
    assert not CALLS


def test_inputs_are_protected_on_frames_that_are_not_rendered(tmp_path):
    class Shifted(Count):
        def files_read(self, frame):
            return [tmp_path / str(frame - 5)]

    with pytest.raises(GraphError, match="refusing to overwrite"):
        chain(Shifted(), Save(path=tmp_path / "#")).render(1)


def test_a_file_is_never_written_twice(tmp_path):
    graph = chain(Count(), Save(path=tmp_path / "#"))
    graph.add("twin", Save, {"source": "n0"}, path=tmp_path / "new" / ".." / "#")
    with pytest.raises(GraphError, match="twin: 'end' also writes"):
        graph.render()
    with pytest.raises(GraphError, match="frames 1 and 2 would both be written"):
        chain(Count(), Save(path=tmp_path / "one")).render()


def test_the_longest_chain_fits_the_stack(tmp_path):
    assert sys.getrecursionlimit() == 1000
    middle = [Neighbours()] * (LONGEST_CHAIN - 2)
    chain(Count(last=1), *middle, Save(path=tmp_path / "#")).render()
    assert (tmp_path / "1").read_text() == "1"
    with pytest.raises(GraphError, match="a chain may have at most"):
        chain(Count(), *middle, Filter(), Filter()).validate()


def test_what_is_remembered_of_each_frame_of_a_long_shot_is_small():
    def held(length):
        with chain(Count(last=length), Neighbours(), Neighbours()).open() as session:
            tracemalloc.start()
            for frame in range(1, length + 1):
                session.key("end", frame)
            size = tracemalloc.get_traced_memory()[0]
            tracemalloc.stop()
        return size

    assert held(1536) - held(512) < 1024 * 700


def test_an_unknown_writer_is_named(tmp_path):
    graph = chain(Count(), Save(path=tmp_path / "#"))
    with graph.open() as session, pytest.raises(GraphError, match="unknown node 'ned'"):
        session.write({"ned": [1]})
