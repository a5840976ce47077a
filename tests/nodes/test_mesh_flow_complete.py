import cv2
import numpy as np
import pytest

from cleanplate.api import NodeError
from cleanplate.engine.values.mesh_flow import BACKGROUND, FORWARD
from cleanplate.kernels.mesh import vertices

from support.shots import FIRST, SIZE, Shot, camera, disc, pan, texture, view


def test_known_motion_is_recovered_under_a_hole_to_a_tenth_of_a_pixel(tmp_path):
    poses = [{"x": 3.4 * t, "y": -1.6 * t, "turn": 0.8 * t, "zoom": 1.012**t} for t in range(5)]
    scene = texture()
    shot = Shot(tmp_path, [view(scene, **pose) for pose in poses], disc(radius=28))
    mesh = shot.pull("motion", 2).meshes[FORWARD, BACKGROUND]
    here, there = (np.vstack([camera(**poses[t]), (0, 0, 1)]) for t in (2, 3))
    points = vertices(mesh.shape) - 0.5
    moved = np.einsum("ij,jyx->iyx", np.linalg.inv(there) @ here, [*points, np.ones_like(mesh[0])])
    hidden = np.hypot(points[0] - 88, points[1] - 56) < 28
    assert np.hypot(*(mesh - (moved[:2] - points)))[hidden].max() < 0.1


def test_neighbours_supply_the_parallax_of_what_is_hidden(tmp_path):
    scene = texture()
    y, x = np.indices(SIZE, np.float32)
    bump = 0.4 * np.exp(-(np.hypot(x - 88, y - 56) ** 2) / (2 * 16**2))
    frames = [cv2.remap(scene, x + 150 + t * bump, y + 100, cv2.INTER_LANCZOS4) for t in range(7)]
    mattes = [disc(radius=34) * (t == 3) for t in range(7)]
    graph = Shot(tmp_path, frames, mattes).graph()
    inputs = {"source": "plate", "mask": "mask", "flow": "visible"}
    graph.add("alone", "MeshFlowComplete", inputs, references=0)
    alone, helped = (
        graph.pull(name, FIRST + 3).meshes[FORWARD, BACKGROUND, 0, 7, 11]
        for name in ("alone", "motion")
    )
    assert alone > -0.1
    assert helped == pytest.approx(-0.4, abs=0.14)


def test_a_wholly_hidden_frame_takes_its_neighbours_motion(tmp_path):
    mattes = [np.full(SIZE, t == 2, np.float32) for t in range(5)]
    mesh = Shot(tmp_path, pan(5), mattes).pull("motion", 2).meshes[FORWARD, BACKGROUND]
    assert mesh[:, 7, 11] == pytest.approx((-5.3, -0.7), abs=0.1)


def test_a_flow_of_another_analysis_size_is_refused(tmp_path):
    graph = Shot(tmp_path, pan(2), disc()).graph()
    inputs = {"source": "plate", "mask": "mask", "flow": "visible"}
    graph.add("coarse", "MeshFlowComplete", inputs, analysis_size=64)
    with pytest.raises(NodeError, match="analysis_size"):
        graph.pull("coarse")
