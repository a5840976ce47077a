import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cleanplate.api import GraphError, Keys, NodeError, Region
from cleanplate.nodes.shape.drawing import polygon

from support.files import reading
from support.shots import FIRST, save_frames

WHOLE = Region(0, 0, 200, 100)


@pytest.fixture
def draw(tmp_path):
    plate = save_frames(tmp_path, "plate", [np.zeros((100, 200, 3))] * 5)

    def drawn(frame=FIRST, scale=1, **parameters):
        graph = reading(plate)
        graph.add("shape", "Shape", {"source": "plate"}, **parameters)
        return graph.pull("shape", frame, scale=scale)

    return drawn


def test_a_box_on_whole_pixels_is_exact(draw):
    matte = draw(points=[30, 50, 10, 20])
    assert matte.region == Region(10, 20, 30, 50)
    assert (matte.alpha == 1).all()
    assert matte.display_window == WHOLE
    assert draw(points=[[10, 20], [30, 50]], scale=0.5).region == Region(5, 10, 15, 25)


@pytest.mark.parametrize(("right", "bottom"), [(120, 70), (25, 15), (120, 11.3), (5, 2), (20, 70)])
def test_an_ellipse_has_its_area(draw, right, bottom):
    area = draw(kind="ellipse", points=[20, 10, right, bottom]).alpha.sum()
    expected = np.pi / 4 * abs((right - 20) * (bottom - 10))
    assert area == pytest.approx(expected, rel=0.002, abs=1)


@given(st.lists(st.floats(0, 100), min_size=6, max_size=6))
def test_a_triangle_has_its_area(numbers):
    points = np.reshape(numbers, (3, 2))
    area = abs(np.linalg.det(points[1:] - points[0])) / 2
    perimeter = np.hypot(*(points - np.roll(points, 1, axis=0)).T).sum()
    slack = 2 + perimeter * (0.05 if area > 2 * perimeter else 0.5)
    assert polygon(points, WHOLE).alpha.sum() == pytest.approx(area, abs=slack)


@pytest.mark.parametrize("width", [0.4, 1, 5])
def test_a_wire_has_its_width_and_may_run_off_the_plate(draw, width):
    matte = draw(kind="wire", points=[-9000, -2680, 9000, 2720], width=width)
    assert matte.region & WHOLE == matte.region
    assert matte.alpha.sum() == pytest.approx(width * np.hypot(200, 60), rel=0.02)


def test_a_wire_curves_through_its_points(draw):
    alpha = draw(kind="wire", points=[[0, 20], [100, 60], [100, 60], [200, 20]]).over(WHOLE)
    for x in (1, 50, 100, 150, 198):
        assert alpha[int(60 - 40 * (x / 100 - 1) ** 2), x] == 1


def test_points_take_key_frames_and_the_range_limits_them(draw):
    keys = Keys({FIRST: [[0, 0], [10, 10]], FIRST + 4: [[40, 20], [50, 38]]})
    regions = [
        draw(FIRST + t, points=keys, first=FIRST + 1, last=FIRST + 2).region for t in range(4)
    ]
    assert [bool(region) for region in regions] == [False, True, True, False]
    assert regions[2] == Region(20, 10, 30, 24)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"points": [1, 2, 3]}, "needs x and y of 2 points"),
        ({"kind": "polygon", "points": [1, 2, 3, 4]}, "3 to 1000 points"),
        ({"points": [1, 2, 3, 4], "first": 9, "last": 8}, "is after its last"),
        ({"points": [1, 2, 3, 4], "first": 1, "last": 8}, "outside the shot"),
        ({"points": [1, 2, 3, 1e9]}, "100000"),
        ({"kind": "wire", "points": Keys({1: [1, 2, 3, 4], 2: [1] * 6})}, "equally many"),
    ],
)
def test_bad_shapes_are_refused(draw, parameters, message):
    with pytest.raises((GraphError, NodeError), match=message):
        draw(**parameters)
