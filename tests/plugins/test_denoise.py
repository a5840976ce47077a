"""The example plugin."""

import json
import runpy
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pytest

from cleanplate.api import Graph
from cleanplate.plugins.testing import check_node

from support.shots import PAINT, SIZE, decibels, disc, load_frames, pan, save_frames

PACKAGE = Path(__file__).parents[2] / "plugins/denoise"
TemporalDenoise = runpy.run_path(f"{PACKAGE}/src/cleanplate_denoise.py")["TemporalDenoise"]
EVERYWHERE = np.ones(SIZE)


def noisy(frames):
    noise = np.random.default_rng(0).normal(0, 0.015, np.shape(frames))
    return (frames + noise).astype(np.float32)


def denoised(frames, **analysis):
    graph = Graph()
    graph.feed("plate", frames)
    graph.add("flow", "MeshFlowEstimate", {"source": "plate"}, **analysis)
    graph.add("calm", TemporalDenoise, {"source": "plate", "flow": "flow"})
    return graph.arrays("calm")


def test_it_keeps_the_contract():
    check_node(TemporalDenoise())


@pytest.mark.parametrize("size", [480, 96])
def test_it_removes_noise_from_a_pan(size):
    frames = noisy(truth := pan(5))
    calm = denoised(frames, analysis_size=size)
    assert decibels(calm[2], truth[2], EVERYWHERE) > decibels(frames[2], truth[2], EVERYWHERE) + 4


def test_neither_a_subject_nor_a_cut_nor_a_nan_leaves_a_ghost():
    truth = np.stack([*pan(4), *pan(2, seed=5)])
    truth[2, disc() > 0] = PAINT
    frames = noisy(truth)
    frames[1, 20, 20], frames[1, 30, 30] = np.nan, np.inf
    calm = denoised(frames)
    np.testing.assert_array_equal(np.isfinite(calm), np.isfinite(frames))
    assert np.abs(calm - truth)[np.isfinite(frames)].max() < 0.12


def test_installed_in_a_fresh_environment_it_is_listed_and_renders(tmp_path):
    venv.create(environment := tmp_path / "environment")
    layout = {"base": environment, "platbase": environment}
    python = Path(sysconfig.get_path("scripts", "venv", layout)) / "python"
    # The dependencies come from this environment, so that the test downloads nothing.
    folders = [folder for folder in sys.path if folder.endswith("site-packages")]
    Path(sysconfig.get_path("purelib", "venv", layout), "outer.pth").write_text(
        "".join(f"import site; site.addsitedir({folder!r})\n" for folder in folders)
    )

    def run(*words):
        return subprocess.run(
            [python, *words], check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    source = shutil.copytree(PACKAGE, tmp_path / "source")
    run("-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation", source)
    program = "-c", "from cleanplate.cli.main import main; main()"
    assert "TemporalDenoise" in run(*program, "nodes")
    assert (
        "reach"
        in json.loads(run(*program, "schema"))["definitions"]["TemporalDenoise"]["properties"]
    )
    frames = noisy(pan(3))
    plate, output = save_frames(tmp_path, "plate", frames), tmp_path / "calm.####.exr"
    run(*program, "run", source / "denoise.yaml", f"--set=plate={plate}", f"--set=output={output}")
    np.testing.assert_array_equal(load_frames(output), denoised(frames))
