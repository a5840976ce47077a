"""Jobs of toy nodes, run task by task in this process."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cleanplate.api import GraphError
from cleanplate.engine.contract.passes import PerFrame
from cleanplate.engine.farm.making import make_job
from cleanplate.engine.farm.task import run_task
from cleanplate.engine.graph.registry import Registry
from cleanplate.engine.schedule.settings import Settings

from support.toys import AS_FLOAT32, CALLS, Analyse, Count, Filter, Reel, Save, Square, calls, chain


class Around(PerFrame):
    serialiser = AS_FLOAT32
    reach: int

    def frames_needed(self, ctx):
        return {"square": range(ctx.frame - self.reach, ctx.frame + self.reach + 1)}

    def compute(self, ctx):
        return sum(
            ctx.fetch("square", f) for f in self.frames_needed(ctx)["square"] if f in ctx.shot
        )


class Smooth(Filter):
    reach: int = 1

    def passes(self):
        return {"square": Square(), "around": Around(reach=self.reach)}

    def frames_needed(self, ctx):
        return {"around": [ctx.frame]}

    def render(self, ctx):
        return ctx.fetch("around")


class Choosy(Analyse):
    """What it needs depends on its analysis."""

    def frames_needed(self, ctx):
        return {"running": [self._chosen(ctx)], "square": [ctx.frame]}

    def render(self, ctx):
        return ctx.fetch("running", self._chosen(ctx))

    def _chosen(self, ctx):
        return ctx.shot[int(ctx.fetch("square")) % len(ctx.shot)]


class Fussy(Filter):
    def frames_needed(self, ctx):
        raise GraphError("it takes no shot on a Tuesday")


REGISTRY = Registry({n.__name__: n for n in (Analyse, Choosy, Count, Fussy, Reel, Save, Smooth)})


def job_of(graph, folder, chunk=4, frames=None):
    settings = Settings(cache=folder / "cache", device="cpu", runtime="torch")
    options = {"name": "toy", "chunk": chunk, "frames": frames, "memory": None}
    return make_job(graph.declaration, REGISTRY, settings, **options)


def run(job, steps=None):
    for number, step in enumerate(job.steps, 1):
        for first in reversed(step.tasks()) if steps is None or number in steps else ():
            run_task(job, number, first, REGISTRY, Settings(threads=1))


def outline(job):
    return [(step.name, list(step.tasks())) for step in job.steps]


def saved(folder):
    return {path.name: path.read_text() for path in folder.glob("out*")}


def test_a_scan_is_one_task_and_a_movie_is_last(tmp_path):
    graph = chain(Count(), Analyse(show="running"), Reel(path=tmp_path / "out"))
    graph.add("files", Save(path=tmp_path / "out#"), {"source": "n1"})
    CALLS.clear()
    job = job_of(graph, tmp_path)
    assert not CALLS
    assert outline(job) == [
        ("01_analyse_square", [1, 5, 9]),
        ("02_analyse_running", [1]),
        ("03_write_files", [1, 5, 9]),
        ("04_write_end", [1]),
    ]
    run(job)
    assert calls("square") == calls("running") == list(range(1, 11))
    assert saved(tmp_path)["out"].split()[-1] == saved(tmp_path)["out10"] == "385"


@pytest.mark.parametrize(("reach", "steps"), [(1, 2), (5, 3)])
def test_passes_share_a_step_unless_chunks_would_repeat_much(tmp_path, reach, steps):
    graph = chain(Count(last=60), Smooth(reach=reach), Save(path=tmp_path / "out#"))
    assert len(job_of(graph, tmp_path, chunk=20).steps) == steps


def test_only_what_the_frames_depend_on_is_in_the_job(tmp_path):
    graph = chain(Count(), Analyse(show="running"), Save(path=tmp_path / "out#"))
    CALLS.clear()
    run(job_of(graph, tmp_path, frames="2,6"))
    assert calls("square") == list(range(1, 7))
    assert saved(tmp_path) == {"out2": "5", "out6": "91"}


def test_needs_that_depend_on_analysis_are_settled_before_any_frame_is_written(tmp_path):
    graph = chain(Count(), Smooth(), Choosy(), Save(path=tmp_path / "out#"))
    job = job_of(graph, tmp_path)
    CALLS.clear()
    run(job, range(1, len(job.steps)))
    assert calls("running") == sorted(set(calls("running"))) != []
    CALLS.clear()
    run(job, [len(job.steps)])
    assert calls("running") == calls("square") == []
    assert len(saved(tmp_path)) == 10


def test_a_nodes_refusal_comes_when_the_job_is_made(tmp_path):
    with pytest.raises(GraphError, match="n1, frame 1: it takes no shot on a Tuesday"):
        job_of(chain(Count(), Fussy(), Save(path=tmp_path / "out#")), tmp_path)


@given(
    first=st.integers(-8, 3),
    length=st.integers(1, 9),
    chunk=st.integers(1, 5),
    stride=st.sampled_from([1, 2]),
    node=st.sampled_from(
        [Analyse(show="total"), Analyse(show="running", stride=-1), Smooth(reach=2), Choosy()]
    ),
)
def test_any_chunking_gives_what_one_render_gives(
    tmp_path_factory, first, length, chunk, stride, node
):
    farm, local = tmp_path_factory.mktemp("farm"), tmp_path_factory.mktemp("local")
    count, frames = (
        Count(first=first, last=first + length - 1),
        range(first, first + length, stride),
    )
    run(job_of(chain(count, node, Save(path=farm / "out#")), farm, chunk, frames))
    chain(count, node, Save(path=local / "out#")).render(frames, cache=False)
    assert len(saved(farm)) == len(frames)
    assert saved(farm) == saved(local)


def test_a_long_step_name_ends_on_a_whole_word(tmp_path):
    graph = chain(Count())
    for number in range(9):
        graph.add(f"deliverable{number}", Save, {"source": "end"}, path=tmp_path / f"{number}.#")
    name = job_of(graph, tmp_path).steps[-1].name
    assert name == "01_write_deliverable0_deliverable1_deliverable2"
