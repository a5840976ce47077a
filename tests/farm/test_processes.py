"""Real processes: a farm's runner, chunks side by side, and signals."""

import os
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import pytest

from cleanplate.api import remove_graph, write_job

from support.shots import FIRST, Shot, disc, pan

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")

PROGRAMS = Path(sysconfig.get_path("scripts"))
KILLED_ON_ITS_THIRD_FRAME = """
import os, signal, sys
from cleanplate.cli.main import main

def kill_before_the_rename(event, paths):
    if event == "os.rename" and str(paths[1]).endswith("clean.1003.exr"):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill_before_the_rename)
main()
"""


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def start(*words, program=(PROGRAMS / "cleanplate",)):
    command = [*program, *map(str, words), "--threads=1"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_openjd_runs_a_chunked_track_and_remove_to_the_same_bytes(tmp_path):
    folder = tmp_path / """it's "é" $HOME {{Param.Name}} <b>"""
    shot = Shot(folder, pan(6), disc())
    options = {"keys": f"{FIRST + 2}=box:72,40,104,72", "tracker": "flow"}
    remove_graph(shot.plate, (), folder / "local/clean.####.exr", **options).render()
    graph = remove_graph(shot.plate, (), shot.output, **options)
    job = write_job(graph, "openjd", folder / "job.yaml", chunk=5, cache=folder / "cache")
    assert {len(step.tasks()) for step in job.steps if not step.writes} == {1, 2}
    assert len(job.steps[-1].tasks()) == 2

    ran = subprocess.run(
        [PROGRAMS / "openjd", "run", folder / "job.yaml"], capture_output=True, text=True, cwd="/"
    )
    assert ran.returncode == 0, ran.stdout
    assert files(shot.output.parent) == files(folder / "local")
    assert len(files(folder / "local")) == 6
    rendering = ran.stdout.partition(f"{job.steps[-1].name}: frames")[2].splitlines()
    assert {line.split()[-1] for line in rendering if "openjd_status" in line} == {"out"}


def test_four_chunks_share_a_cache_and_a_killed_one_resumes(tmp_path):
    shot = Shot(tmp_path, pan(16), disc())
    remove_graph(shot.plate, shot.mask, tmp_path / "local/clean.####.exr").render(cache=False)
    shot.graph().save(tmp_path / "g.yaml")
    ranges = [f"{first}-{first + 3}" for first in range(FIRST, FIRST + 16, 4)]
    run = "run", tmp_path / "g.yaml", "--progress=json", "--frames"
    others = [start(*run, frames) for frames in ranges[1:]]
    victim = start(*run, ranges[0], program=[sys.executable, "-c", KILLED_ON_ITS_THIRD_FRAME])
    assert '{"stage": "out", "done": 2, "total": 4}' in victim.communicate()[0].splitlines()
    assert victim.returncode == -signal.SIGKILL
    for process in others:
        assert "warning" not in process.communicate()[1]
        assert process.returncode == 0
    assert len(files(shot.output.parent)) == 12 + 2 + 1

    resumed = start(*run, ranges[0], "--resume")
    assert "2 of 4 frames are done" in resumed.communicate()[1]
    assert files(shot.output.parent) == files(tmp_path / "local")


def test_sigterm_stops_cleanly(tmp_path):
    Shot(tmp_path, pan(1), disc())
    (tmp_path / "g.yaml").write_text(
        "version: 1\nnodes:\n"
        "  plate: {type: Reader, path: 'plate.####.exr', missing: hold, frames: 1001-9000}\n"
        "  out: {type: Writer, inputs: {source: plate}, path: 'out/out.####.exr'}\n"
    )
    process = start("run", tmp_path / "g.yaml")
    while process.poll() is None and not any(tmp_path.glob("out/*.exr")):
        time.sleep(0.01)
    process.terminate()
    assert process.communicate(timeout=60)[1].endswith("error: the render was cancelled\n")
    assert process.returncode == 143
    written = files(tmp_path / "out")
    assert 0 < len(written) < 8000
    assert all(name.endswith(".exr") for name in written)
