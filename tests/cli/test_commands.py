import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import OpenImageIO as oiio
import pytest

from support.files import noise, save

GRAPH = """\
version: 1
nodes:
  "[red]plate":
    type: Reader
    path: ${shot}.####.exr
  out:
    type: Writer
    inputs: {source: "[red]plate"}
    path: out/${shot}.####.exr
"""
PROGRAM = [sys.executable, "-c", "from cleanplate.cli.main import main; main()"]


@pytest.fixture
def graph(tmp_path):
    folder = tmp_path / "take #2 é"
    folder.mkdir()
    for frame in range(1001, 1006):
        oiio.ImageBuf(np.full((8, 12, 3), frame, np.float32)).write(f"{folder}/sh.{frame}.exr")
    (folder / "g.yaml").write_text(GRAPH)
    return folder / "g.yaml"


def written(graph):
    return {
        path.name: oiio.ImageBuf(str(path)).get_pixels() for path in graph.parent.glob("out/*.exr")
    }


def test_run_renders_the_frames_asked_for(cleanplate, graph):
    options = "--frames", "1001-1005x4", "--scale", 0.5, "--memory", "1.5GB", "--threads", 3
    code, out, log = cleanplate("run", graph, "--set", "shot=sh", *options)
    assert (code, out) == (0, "")
    assert "out: 2/2" in log
    assert sorted(written(graph)) == ["sh.1001.exr", "sh.1005.exr"]
    np.testing.assert_array_equal(written(graph)["sh.1005.exr"], np.full((4, 6, 3), 1005))


def test_save_graph_renders_nothing_and_names_the_same_files(cleanplate, graph, tmp_path):
    saved = tmp_path / "jobs" / "saved.yaml"
    assert cleanplate("run", graph, "--set", "shot=sh", "--save-graph", saved)[0] == 0
    assert not written(graph)
    assert cleanplate("run", saved)[0] == 0
    assert len(written(graph)) == 5


def test_validate_lists_the_frames_and_writes_nothing(cleanplate, graph):
    code, out, _ = cleanplate("validate", graph, "--set", "shot=sh")
    assert (code, out) == (0, f"out: frames 1001-1005\n{graph} is valid\n")
    assert not written(graph)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "g.yaml:5: [red]plate: path: variable 'shot' is not set"),
        (["--set", "shot"], "--set takes NAME=VALUE"),
        (["--set", "shot=other"], "g.yaml:3: [red]plate: "),
        (["--set", "shot=sh", "--frames", "1-2"], "has frames 1001-1005, and not 1-2"),
        (["--set", "shot=sh", "--memory", "512"], "with a unit"),
        (["--set", "shot=sh", "--threads", "0"], "threads must be"),
    ],
)
def test_a_bad_request_exits_with_2(cleanplate, graph, words, message):
    code, _, log = cleanplate("run", graph, *words)
    assert code == 2
    assert message in log


def test_a_failed_frame_exits_with_1(cleanplate, graph):
    (graph.parent / "sh.1003.exr").write_bytes(b"")
    code, _, log = cleanplate("run", graph, "--set", "shot=sh")
    assert code == 1
    assert "error: [red]plate, frame 1003: " in log


@pytest.mark.parametrize("command", ["validate", "run"])
def test_what_a_node_refuses_in_the_plan_exits_with_2(cleanplate, graph, command):
    nodes = """
  flow: {type: MeshFlowEstimate, inputs: {source: "[red]plate"}, cuts: [7]}
  vectors: {type: MotionVectors, inputs: {source: "[red]plate", flow: flow}}
  more: {type: Writer, inputs: {source: vectors}, path: "out/more.#.exr"}
"""
    graph.write_text(GRAPH + nodes)
    code, _, log = cleanplate(command, graph, "--set", "shot=sh")
    assert (code, written(graph)) == (2, {})
    assert "a cut at frame 7 is outside the shot" in log


def test_json_progress_ends_with_the_error(cleanplate, graph):
    (graph.parent / "sh.1003.exr").write_bytes(b"")
    out = cleanplate("run", graph, "--set", "shot=sh", "--progress=json", "--threads=1")[1]
    *progress, last = map(json.loads, out.splitlines())
    assert progress == [{"stage": "out", "done": done, "total": 5} for done in range(3)]
    assert last["error"].startswith("[red]plate, frame 1003: ")


def test_nodes_lists_and_describes(cleanplate):
    assert "Reader" in cleanplate("nodes")[1]
    assert "error, hold, black" in cleanplate("nodes", "Reader", "--markdown")[1]
    assert "missing" in cleanplate("nodes", "Reader")[1]
    assert "did you mean 'Reader'?" in cleanplate("nodes", "read")[2]


def test_help_loads_no_engine():
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], "--help"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "remove" in shown.stdout
    assert "numpy" not in shown.stderr
    assert "pydantic" not in shown.stderr


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and terminals")
def test_ctrl_c_on_a_terminal_stops_cleanly(graph):
    graph.write_text(GRAPH.replace("Reader", "Reader\n    missing: hold\n    frames: 1001-3000"))
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [*PROGRAM, "run", graph, "--set", "shot=sh"],
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        # A background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        while process.poll() is None and not any(graph.parent.glob("out/*.exr")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    shown = os.read(screen, 1 << 16)
    os.close(screen)
    assert b"/2000" in shown
    assert b"Traceback" not in shown
    assert len(written(graph)) == len(os.listdir(graph.parent / "out")) < 2000


@pytest.mark.parametrize("command", ["track", "upscale", "review"])
def test_every_command_has_the_option_that_a_gaps_error_names(tmp_path, cleanplate, command):
    for frame in (1, 3):
        save(tmp_path / f"plate.{frame}.exr", noise((16, 16, 3)))
    plate, output = tmp_path / "plate.#.exr", ("--output", tmp_path / "out.#.exr")
    words = {
        "track": (plate, "--key", "1=marker:8,8,2", *output),
        "upscale": (plate, *output),
        "review": (plate, plate, "--output", tmp_path / "review"),
    }[command]
    assert "set missing to hold" in cleanplate(command, *words)[2]
    assert cleanplate(command, *words, "--missing", "hold")[0] == 0


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs a device that is full")
def test_a_log_that_cannot_be_written_does_not_stop_a_render(tmp_path):
    for frame in (1, 2):
        save(tmp_path / f"in.{frame}.exr", np.ones((16, 16, 3), np.float32))
    words = ["remove", "in.#.exr", "--box", "4,4,9,9", "--output", "out.#.exr"]
    with open("/dev/full", "w") as full:
        subprocess.run([*PROGRAM, *words], cwd=tmp_path, stderr=full)
    assert len(list(tmp_path.glob("out.*"))) == 2
