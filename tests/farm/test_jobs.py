"""Each farm's files, and what a worker refuses."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml

from cleanplate.api import Graph, GraphError, write_job
from cleanplate.networks.catalogue import shipped

from support.files import pixels_of, save

AWKWARD = """it's "é" $HOME ${x} {{Param.Name}} <STARTFRAME> #IFRAME# `id` %d;"""
GRAPH = """\
version: 1
nodes:
  plate: {type: Reader, path: "in.#.exr"}
  "openjd_env: A=<b>\\nopenjd_fail: no":
    type: Writer
    inputs: {source: plate}
    path: ${take}/out.#.exr
"""
FRAMES = range(-2, 5)


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / AWKWARD.replace(" %d", "").replace("#IFRAME#", "#1")
    folder.mkdir()
    for frame in FRAMES:
        save(folder / f"in.{frame}.exr", np.full((8, 9, 3), frame, np.float32))
    (folder / "g.yaml").write_text(GRAPH)
    return folder


@pytest.fixture
def farm(cleanplate, folder):
    def farm(to, *words, output=f"{AWKWARD}.job"):
        options = "--to", to, "--chunk", 3, "--output", folder / output, "--set", "take=a $b {{c}}"
        code, _, log = cleanplate("farm", folder / "g.yaml", *options, *words)
        assert code == 0, log
        return folder / output

    return farm


@pytest.fixture
def echo(folder):
    """A program with an awkward path, which prints its arguments."""
    program = folder / AWKWARD
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    program.chmod(0o755)
    return program


def through_a_shell(line):
    return subprocess.run(["sh", "-c", line], capture_output=True, text=True).stdout.splitlines()


def assert_rendered(folder):
    for frame in FRAMES:
        assert (pixels_of(folder / f"a $b {{{{c}}}}/out.{frame}.exr") == frame).all()


def test_the_openjd_template_resolves_to_tasks_that_render(cleanplate, farm, folder, echo):
    from openjd.model import (
        ParameterValue,
        ParameterValueType,
        StepParameterSpaceIterator,
        create_job,
        decode_job_template,
    )

    document = yaml.safe_load(farm("openjd", "--name", AWKWARD, "--program", echo).read_text())
    values = {
        given["name"]: ParameterValue(type=ParameterValueType.STRING, value=given["default"])
        for given in document["parameterDefinitions"]
    }
    template = decode_job_template(template=document)
    job = create_job(job_template=template, job_parameter_values=values)
    assert (job.name, job.parameters["Program"].value) == (AWKWARD, str(echo))
    (step,) = job.steps
    firsts = [t["Frame"].value for t in StepParameterSpaceIterator(space=step.parameterSpace)]
    assert firsts == ["-2", "1", "4"]
    for first in firsts:
        words = [w.replace("{{Task.Param.Frame}}", first) for w in step.script.actions.onRun.args]
        code, out, log = cleanplate(*words)
        assert (code, out.splitlines()[-1]) == (0, "openjd_progress: 100.0")
        assert not re.search("^openjd_(env|fail)", out + log, re.MULTILINE)
    assert_rendered(folder)


def test_the_opencue_commands_render(cleanplate, farm, folder, echo):
    from FileSequence import FrameSet

    spec = ElementTree.parse(farm("opencue", "--name", AWKWARD, "--program", echo))
    assert re.fullmatch(r"[\w.]{3,}", spec.find("job").get("name"), re.ASCII)
    (layer,) = spec.iter("layer")
    assert layer.findtext("chunk") == "1"
    for first in FrameSet(layer.findtext("range")).getAll():
        line = layer.findtext("cmd").replace("#IFRAME#", str(first))
        assert cleanplate(*through_a_shell(line))[0] == 0
    assert_rendered(folder)


def entries(path):
    with open(path, encoding="utf-8") as lines:
        return dict(line.rstrip("\n").split("=", 1) for line in lines)


def test_the_deadline_commands_render(cleanplate, farm, folder, echo):
    *options, job, plugin = (
        farm("deadline", "--name", AWKWARD, "--program", echo).read_text().splitlines()
    )
    assert options == ["-SubmitMultipleJobs", "-dependent", "-job"]
    info = entries(job)
    assert (info["Plugin"], info["BatchName"], info["ChunkSize"]) == ("CommandLine", AWKWARD, "1")
    assert info["Frames"] == "-2-4x3"
    for first in (-2, 1, 4):
        line = entries(plugin)["Arguments"].replace("<STARTFRAME>", str(first))
        code, out, _ = cleanplate(*through_a_shell(line))
        assert (code, re.findall(r"Progress: (\d+)%", out)[-1]) == (0, "100")
    assert_rendered(folder)


def test_each_step_waits_for_the_one_before_and_a_gpu_is_booked(folder):
    from openjd.model import decode_job_template

    graph = Graph()
    graph.add("plate", "Reader", path=folder / "in.#.exr")
    graph.add("flow", "MeshFlowEstimate", {"source": "plate"})
    graph.add("vectors", "MotionVectors", {"source": "plate", "flow": "flow"})
    graph.add("out", "Writer", {"source": "vectors"}, path=folder / "out.#.exr")
    for farm in ("openjd", "opencue", "deadline"):
        job = write_job(graph, farm, folder / f"{farm}.json", chunk=3, device="cuda")
    names = [step.name for step in job.steps]
    chain = list(zip(names[1:], names, strict=False))
    assert len(chain) > 1

    steps = decode_job_template(template=json.loads((folder / "openjd.json").read_text())).steps
    assert [(step.name, step.dependencies[0].dependsOn) for step in steps[1:]] == chain
    assert steps[0].hostRequirements.amounts[0].name == "amount.worker.gpu"
    spec = ElementTree.parse(folder / "opencue.json")
    depends = list(spec.iter("depend"))
    assert [(d.findtext("deplayer"), d.findtext("onlayer")) for d in depends] == chain
    assert {d.get("type") for d in depends} == {"LAYER_ON_LAYER"}
    assert {layer.findtext("gpus") for layer in spec.iter("layer")} == {"1"}
    jobs = (folder / "deadline.json").read_text().splitlines()[3::3]
    assert [entries(path)["Name"] for path in jobs] == [f"deadline {name}" for name in names]


def first_task(cleanplate, folder):
    (job,) = folder.glob("*/job.json")
    return cleanplate("task", job, "--step=1", "--frame=-2")


def test_a_job_renders_the_graph_as_it_was_from_any_folder(cleanplate, folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(folder))
    options = "--to", "openjd", "--output", "job.yaml", "--cache", "kept", "--scale", 0.5
    assert cleanplate("farm", "g.yaml", *options, "--set", "take=~/home")[0] == 0
    (folder / "g.yaml").write_text("no longer a graph")
    monkeypatch.chdir("/")
    monkeypatch.setenv("HOME", "/nowhere")
    assert first_task(cleanplate, folder)[0] == 0
    assert pixels_of(folder / "home/out.4.exr").shape == (4, 5, 3)
    assert any((folder / "kept").iterdir())


def edit_job(folder, old, new):
    (job,) = folder.glob("*/job.json")
    job.write_text(job.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda folder, patch: patch.setenv("OCIO", "ocio://default"), "in the colour config"),
        (lambda folder, _: edit_job(folder, 'release": "', 'release": "9'), "in the release"),
        (lambda folder, _: edit_job(folder, "Reader version 1", "Reader version 0"), "in node"),
        (lambda folder, _: edit_job(folder, "type: Reader", "type: Theirs"), "unknown node type"),
        (lambda folder, _: edit_job(folder, '"cpu"', '"cuda:99"'), "cannot use device cuda:99"),
        (lambda folder, _: edit_job(folder, '"version": 1', '"version": 2'), "this release"),
        (lambda folder, _: (folder / "in.4.exr").unlink(), "the shot of 'plate': -2-3, not -2-4"),
    ],
)
def test_a_worker_that_differs_refuses(cleanplate, farm, folder, monkeypatch, change, message):
    farm("openjd")
    change(folder, monkeypatch)
    code, _, log = first_task(cleanplate, folder)
    assert code == 3
    assert message in log
    assert not list(folder.glob("*/out.*"))


def test_weights_are_pinned_by_their_contents(cleanplate, folder):
    weights = folder / "weights.safetensors"
    shutil.copy(shipped("mesh"), weights)
    graph = Graph()
    graph.add("plate", "Reader", path=folder / "in.#.exr")
    graph.add("flow", "MeshFlowEstimate", {"source": "plate"}, method="network", weights=weights)
    graph.add("vectors", "MotionVectors", {"source": "plate", "flow": "flow"})
    graph.add("out", "Writer", {"source": "vectors"}, path=folder / "out.#.exr")
    write_job(graph, "openjd", folder / "job.yaml", chunk=2)
    weights.touch()
    assert first_task(cleanplate, folder)[0] == 0
    weights.write_bytes(weights.read_bytes()[:-1] + b"!")
    code, _, log = first_task(cleanplate, folder)
    assert code == 3
    assert "differs from the job in the weights of 'flow'" in log


@pytest.mark.parametrize("name", ["g.yaml", "in.1.exr"])
def test_a_job_overwrites_only_a_job(cleanplate, farm, folder, name):
    assert farm("openjd") == farm("openjd")
    before = (folder / name).read_bytes()
    words = "--to", "openjd", "--set", "take=x", "--output", folder / name
    code, _, log = cleanplate("farm", folder / "g.yaml", *words)
    assert (code, (folder / name).read_bytes()) == (2, before)
    assert "refusing to overwrite" in log


def test_the_default_program_is_this_one(farm):
    line = ElementTree.parse(farm("opencue")).find("job/layers/layer/cmd").text
    assert shlex.split(line)[0] == shutil.which("cleanplate", path=sys.prefix + "/bin")


def test_a_movie_with_gaps_is_refused_when_the_job_is_made(folder):
    graph = Graph()
    graph.add("plate", "Reader", path=folder / "in.#.exr")
    graph.add("out", "Writer", {"source": "plate"}, path=folder / "out.mov")
    with pytest.raises(GraphError, match=r"out: .* must have no gaps"):
        write_job(graph, "openjd", folder / "job.yaml", frames="1,3")
