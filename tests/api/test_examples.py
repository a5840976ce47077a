"""The examples and the manual's code keep working."""

import re
import runpy
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
import pytest

from cleanplate.api import Graph, remove_arrays, upscale_arrays, write_job
from cleanplate.plugins.testing import check_node

from support.shots import Shot, disc, load_frames, pan

ROOT = Path(__file__).parents[2]


def first_block(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


def pixels(path):
    return oiio.ImageBuf(str(path)).get_pixels(oiio.FLOAT)


@pytest.fixture
def plate(tmp_path):
    for frame, level in enumerate((0.25, 0.5, 0.75), 1):
        oiio.ImageBuf(np.full((8, 8, 3), level, np.float32)).write(f"{tmp_path}/in.{frame}.exr")
    return tmp_path / "in.#.exr"


def test_the_deflicker_example_levels_a_shot(plate, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["deflicker.py", str(plate), f"{tmp_path}/out.#.exr"])
    runpy.run_path(str(ROOT / "examples/deflicker.py"), run_name="__main__")
    for frame in (1, 2, 3):
        np.testing.assert_allclose(pixels(tmp_path / f"out.{frame}.exr"), 0.5, rtol=1e-6)


def test_the_proxy_example_halves_a_shot(plate, tmp_path):
    graph = Graph.load(ROOT / "examples/proxies.yaml")
    graph.set_variable("plate", str(plate))
    graph.set_variable("output", f"{tmp_path}/small")
    graph.render(scale=0.5)
    assert pixels(tmp_path / "small.0003.jpg").shape == (4, 4, 3)


def test_the_farm_example_removes_and_upscales_under_openjd(tmp_path):
    shot = Shot(tmp_path, pan(3, size=(48, 64)), disc(32, 24, 8, (48, 64)))
    graph = Graph.load(ROOT / "examples/remove_and_upscale.yaml")
    for name, path in {"plate": shot.plate, "roto": shot.mask, "output": shot.output}.items():
        graph.set_variable(name, str(path))
    write_job(graph, "openjd", tmp_path / "job.yaml")
    command = [Path(sysconfig.get_path("scripts"), "openjd"), "run", tmp_path / "job.yaml"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout
    clean = remove_arrays(shot.frames, shot.mattes, first=1001, grow=8, shadows=True)
    expected = upscale_arrays(clean, 2)
    np.testing.assert_array_equal(load_frames(shot.output), expected)


def test_the_removal_graphs_are_valid(tmp_path):
    (tmp_path / "manual.yaml").write_text(first_block("graphs.md", "yaml"))
    for path in (ROOT / "examples/remove.yaml", tmp_path / "manual.yaml"):
        graph = Graph.load(path)
        graph.validate()
        assert graph.declaration.nodes["fill"].type.__name__ == "Propagate"


def test_the_manuals_node_works(plate, tmp_path):
    (tmp_path / "gain.py").write_text(first_block("writing-nodes.md", "python"))
    graph = Graph()
    graph.add("plate", "Reader", path=plate)
    graph.add("gain", runpy.run_path(f"{tmp_path}/gain.py")["Gain"], {"source": "plate"}, gain=3)
    image = graph.pull("gain", 2)
    np.testing.assert_array_equal(image.linear(image.data_window), 1.5)


def test_the_manuals_plugin_keeps_the_contract_and_steadies_a_shot(tmp_path):
    (tmp_path / "studio_nodes.py").write_text(first_block("plugins.md", "python"))
    (steady,) = runpy.run_path(f"{tmp_path}/studio_nodes.py")["cleanplate_nodes"]()
    check_node(steady())
    truth = pan(3)
    graph = Graph()
    graph.feed("plate", [truth[0], truth[1] * np.float32(1.3), truth[2]])
    graph.add("flow", "MeshFlowEstimate", {"source": "plate"})
    graph.add("steady", steady, {"source": "plate", "flow": "flow"})
    np.testing.assert_allclose(graph.arrays("steady", 2)[0], truth[1] * 1.1, rtol=0.01)
