import numpy as np
import pytest

from support.files import planes_of
from support.shots import Shot, disc, pan


def test_vectors_are_in_file_pixels_with_v_up(tmp_path):
    size = (380, 640)
    shot = Shot(tmp_path, pan(3, (5.0, 2.0), size=size), disc(300, 200, 30, size))
    shot.clean(vectors=tmp_path / "vectors.####.exr")
    middle = planes_of(tmp_path / "vectors.1002.exr")
    expected = {"forward.u": -5, "forward.v": 2, "backward.u": 5, "backward.v": -2}
    assert {name: plane[200, 300] for name, plane in middle.items()} == pytest.approx(
        expected, abs=0.1
    )
    assert middle["forward.u"].dtype == np.float32
    assert not planes_of(tmp_path / "vectors.1003.exr")["forward.u"].any()
