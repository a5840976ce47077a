import numpy as np
import pytest

from cleanplate.api import NodeError
from cleanplate.engine.values.mesh_flow import BACKGROUND, BACKWARD, FORWARD, SUBJECT

from support.shots import FIRST, Shot, disc, pan, save_frames, texture, view


def links(shot, **options):
    with shot.graph(**options).open() as session:
        flows = [session.pull("visible", FIRST + t) for t in range(len(shot.truth))]
    return [flow.linked[FORWARD] for flow in flows], [flow.damaged for flow in flows]


@pytest.mark.parametrize("speed", [(0.0, 0.0), (0.3, -0.2), (5.3, 0.7), (-21.5, 9.25)])
def test_a_pan_is_found_both_ways(tmp_path, speed):
    flow = Shot(tmp_path, pan(3, speed), disc()).pull("visible", 1)
    for side, sign in ((FORWARD, -1), (BACKWARD, 1)):
        believed = flow.confidence[side, BACKGROUND] > 0.3
        assert believed.mean() > 0.4
        found = flow.meshes[side, BACKGROUND][:, believed]
        assert np.abs(found.T - sign * np.array(speed)).mean() < 0.05


def test_hidden_vertices_have_no_confidence(tmp_path):
    flow = Shot(tmp_path, pan(3), disc(radius=24)).pull("visible", 1)
    assert not flow.confidence[:, :, 6:9, 10:13].any()


def test_a_subject_gets_its_own_layer_and_does_not_drag_the_background(tmp_path):
    coat, frames = texture(5), pan(3, (4.0, 0.0))
    for t, frame in enumerate(frames):
        body = disc(60 + 6 * t, 56, 26) > 0
        frame[body] = view(coat, -6 * t)[body]
    flow = Shot(tmp_path, frames, disc(150, 20, 6)).pull("visible", 1)
    assert flow.meshes[FORWARD, SUBJECT, :, 7, 8] == pytest.approx((6, 0), abs=0.3)
    assert flow.meshes[FORWARD, BACKGROUND, :, 7, 14] == pytest.approx((-4, 0), abs=0.1)
    assert flow.subject[28, 33] > 0.8
    assert flow.subject[28, 70] < 0.1


def test_a_cut_is_found_and_can_be_overridden(tmp_path):
    shot = Shot(tmp_path, pan(3) + pan(3, seed=1), disc())
    assert links(shot)[0] == [True, True, False, True, True, False]
    assert links(shot, cuts=[])[0] == [True] * 5 + [False]
    assert links(shot, cuts=[FIRST + 1])[0] == [False, True, True, True, True, False]


def test_a_cut_outside_the_shot_is_refused(tmp_path):
    with pytest.raises(NodeError, match="cut at frame 40 is outside the shot, 1001-1003"):
        Shot(tmp_path, pan(3), disc()).pull("visible", 1, cuts=[40])


def test_grain_on_a_plain_screen_is_not_a_cut(tmp_path):
    random = np.random.default_rng(0)
    frames = [(0.1, 0.4, 0.1) + 0.01 * random.standard_normal((112, 176, 3)) for _ in range(4)]
    assert links(Shot(tmp_path, frames, disc())) == ([True, True, True, False], [False] * 4)


@pytest.mark.parametrize("bad", [0.0, 50.0, np.nan, "other"])
def test_motion_passes_through_one_bad_frame(tmp_path, bad):
    frames = pan(5)
    frames[2] = pan(1, seed=3)[0] if bad == "other" else np.full_like(frames[2], bad)
    shot = Shot(tmp_path, frames, disc())
    assert links(shot)[0] == [True] * 4 + [False]
    mesh = shot.pull("motion", 1).meshes[FORWARD, BACKGROUND]
    assert mesh[:, 7, 11] == pytest.approx((-5.3, -0.7), abs=0.2)


def test_a_matte_of_another_size_is_refused(tmp_path):
    shot = Shot(tmp_path, pan(2), disc())
    shot.mask = save_frames(tmp_path, "small", [disc(size=(56, 88), x=40, y=30)] * 2)
    with pytest.raises(NodeError, match=r"small\.100\d\.exr is 88x56, but .*plate.* is 176x112"):
        shot.clean()
