import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cleanplate.api import Graph, Keys, NodeError
from cleanplate.engine.contract.passes import PerFrame
from cleanplate.engine.contract.ports import Input

from support.toys import (
    AS_FLOAT32,
    CALLS,
    NUMBER,
    Add,
    Analyse,
    Count,
    Filter,
    Load,
    RunningSum,
    Save,
    Square,
    calls,
    chain,
)


def setup_function():
    CALLS.clear()


def stages_of(graph, frames=None, **options):
    stages = []
    graph.render(frames, progress=stages.append, **options)
    return [(state.stage, state.total) for state in stages if state.done == state.total]


def test_only_what_the_requested_frames_depend_on_is_run(tmp_path):
    graph = chain(Count(), Analyse(show="running"), Filter(), Save(path=tmp_path / "#"))
    assert stages_of(graph, "2,4") == [("n1.square", 4), ("n1.running", 4), ("end", 2)]
    assert calls("square") == calls("running") == [1, 2, 3, 4]
    assert (tmp_path / "4").read_text() == "30"


def test_one_connection_of_a_repeated_input_can_be_needed_alone():
    class Second(Filter):
        inputs = {"numbers": Input(NUMBER, "Several.", repeated=True)}
        keys: int = 0  # `dict` would take a node with a field of this name for a mapping.

        def frames_needed(self, ctx):
            return {"numbers.1": [ctx.frame]}

        def render(self, ctx):
            return ctx.fetch("numbers.1")

    def key_and_value(*gains):
        graph = Graph()
        counts = [graph.add(f"n{at}", Count(gain=gain)) for at, gain in enumerate(gains)]
        graph.add("second", Second, {"numbers": counts})
        with graph.open() as session:
            return session.key("second", 2), session.pull("second", 2)

    assert key_and_value(1, 5)[1] == 10
    assert key_and_value(1, 5) == key_and_value(2, 5)
    assert key_and_value(1, 5)[0] != key_and_value(1, 6)[0]


def test_a_later_render_continues_from_the_disk(tmp_path):
    graph = chain(Count(), Analyse(show="running"), Save(path=tmp_path / "#"))
    graph.render(4)
    CALLS.clear()
    assert graph.pull("n1", 5) == 55
    assert calls("count") == calls("running") == [5]


def test_a_reduction_covers_the_shot_whatever_is_asked_for():
    graph = chain(Count(), Analyse(show="total"))
    assert graph.pull("end", 3) == graph.pull("end", 9) == 385
    assert len(calls("total")) == 1


def test_a_scan_may_run_backwards_in_strides():
    graph = chain(Count(), Analyse(show="running", stride=-3))
    assert graph.pull("end", 4) == 100 + 49 + 16
    assert calls("square") == [4, 7, 10]
    with pytest.raises(NodeError, match="end, frame 5: 'running' has no frame 5"):
        graph.pull("end", 5)


def test_equal_passes_are_shared_between_nodes_and_names():
    class Other(Filter):
        def passes(self):
            return {"squared": Square()}

        def frames_needed(self, ctx):
            return {"squared": [ctx.frame]}

        def render(self, ctx):
            return ctx.fetch("squared")

    graph = Graph()
    source = {"source": graph.add("count", Count)}
    terms = [graph.add("a", Analyse, source), graph.add("b", Other, source)]
    assert graph.pull(graph.add("sum", Add, {"terms": terms}), 3, memory=0) == 18
    assert calls("square") == [3]


def test_a_fresh_result_is_rounded_as_a_stored_one_is():
    graph = chain(Count(gain=0.1), Analyse())
    fresh, stored = graph.pull("end", 1), graph.pull("end", 1)
    assert fresh == stored != 0.1**2
    assert calls("square") == [1]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-3], lambda data: data[:-8] + b"\x01" + data[-7:]],
)
def test_damaged_entries_are_recomputed(tmp_path, damage):
    graph = chain(Count(), Analyse(show="running"))
    graph.pull("end", 5, cache=tmp_path)
    for entry in tmp_path.rglob("*.safetensors"):
        entry.write_bytes(damage(entry.read_bytes()))
    CALLS.clear()
    assert graph.pull("end", 5, cache=tmp_path) == 55
    assert calls("running") == [1, 2, 3, 4, 5]


def test_an_unusable_cache_folder_costs_only_time(tmp_path, caplog):
    (tmp_path / "file").touch()
    assert chain(Count(), Analyse(show="total")).pull("end", cache=tmp_path / "file") == 385
    assert [record.levelno for record in caplog.records] == [logging.WARNING]


def test_results_follow_files_parameters_scale_and_the_shot(tmp_path):
    path = tmp_path / "number"
    for text, square in (("3", 9), ("12", 144)):
        path.write_text(text)
        assert chain(Load(path=path), Analyse()).pull("end") == square
    CALLS.clear()
    for count, scale in ((Count(), 1), (Count(gain=2), 1), (Count(last=5), 1), (Count(), 0.5)):
        chain(count, Analyse()).pull("end", 2, scale=scale)
    assert calls("square") == [2] * 4


def test_results_follow_the_colour_config(tmp_path, monkeypatch):
    graph = chain(Count(), Analyse())
    graph.pull("end")
    (tmp_path / "config.ocio").touch()
    monkeypatch.setenv("OCIO", str(tmp_path / "config.ocio"))
    graph.pull("end")
    assert calls("square") == [1, 1]


def test_a_pass_sees_its_nodes_key_frames():
    class Scaled(PerFrame):
        serialiser = AS_FLOAT32
        by: float

        def frames_needed(self, ctx):
            return {}

        def compute(self, ctx):
            return self.by

    class Animated(Analyse):
        by: float = 0

        def passes(self):
            return {"square": Scaled(by=self.by)}

    graph = Graph()
    graph.add("end", Animated, {"source": graph.add("count", Count)}, by=Keys({1: 0, 5: 2}))
    assert [graph.pull("end", frame) for frame in (1, 2, 9)] == [0, 0.5, 2]


class LookUp(Analyse):
    """The source on the frame that a pass names."""

    def frames_needed(self, ctx):
        return {"square": [ctx.frame], "source": [int(ctx.fetch("square"))]}

    def render(self, ctx):
        return ctx.fetch("source", int(ctx.fetch("square")))


def test_needs_that_depend_on_a_pass_are_planned_in_bulk(tmp_path):
    graph = chain(Count(), LookUp(), Save(path=tmp_path / "#"))
    assert stages_of(graph, "1-3") == [("n1.square", 3), ("end", 3)]
    assert (tmp_path / "3").read_text() == "9"


def test_the_plan_reaches_through_memory_only_passes(tmp_path):
    class Fleeting(RunningSum):
        serialiser = None

    class Through(Analyse):
        def passes(self):
            return {"square": Square(), "running": Fleeting()}

    graph = chain(Count(), Through(show="running"), Save(path=tmp_path / "#"))
    assert stages_of(graph, 3) == [("n1.square", 3), ("end", 1)]
    assert (tmp_path / "3").read_text() == "14"


def test_a_long_scan_does_not_recurse():
    class Steps(RunningSum):
        serialiser = None

        def frames_needed(self, ctx):
            return {"source": range(ctx.shot.start, ctx.frame + 1)}

        def compute(self, ctx, previous):
            return (previous or 0) + 1

    class Long(Analyse):
        def passes(self):
            return {"running": Steps()}

    graph = chain(Count(first=-500, last=1499), Long(show="running"))
    assert graph.pull("end", 1499, memory=0) == 2000


@pytest.mark.parametrize("memory", [0, 1 << 20])
def test_a_scan_fetches_its_own_earlier_results_and_no_later_ones(memory):
    class Fibonacci(RunningSum):
        def compute(self, ctx, previous):
            return 1 if ctx.frame in (1, 2, 10) else previous + ctx.fetch("running", ctx.frame - 2)

    class Series(Analyse):
        def passes(self):
            return {"square": Square(), "running": Fibonacci(stride=self.stride)}

    assert chain(Count(), Series(show="running")).pull("end", 9, memory=memory) == 34
    with pytest.raises(NodeError, match="frame 9: scan 'running' has not visited frame 7 yet"):
        chain(Count(), Series(show="running", stride=-1)).pull("end", 9, memory=memory)


def test_passes_that_need_each_other_are_refused():
    class Circular(Square):
        def frames_needed(self, ctx):
            return {"running": [ctx.frame]}

    class Knot(Analyse):
        def passes(self):
            return {"square": Circular(), "running": RunningSum()}

    with pytest.raises(NodeError, match="passes need each other"):
        chain(Count(), Knot()).pull("end")


@given(
    order=st.permutations(range(1, 11)),
    threads=st.integers(1, 4),
    memory=st.sampled_from([0, 3000, 1 << 20]),
)
def test_a_frame_does_not_depend_on_order_threads_or_memory(
    tmp_path_factory, order, threads, memory
):
    graph = chain(Count(), Analyse(show="running"))
    cache = tmp_path_factory.mktemp("cache")
    with graph.open(threads=threads, memory=memory, cache=cache) as session:
        for n in order[:4]:
            assert session.pull("end", n) == n * (n + 1) * (2 * n + 1) / 6
