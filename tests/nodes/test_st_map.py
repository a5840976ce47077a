import numpy as np
import pytest

from cleanplate.api import NodeError

from support.files import pixels_of
from support.shots import FIRST, SIZE, Shot, disc, pan


def test_maps_point_into_the_reference_from_the_bottom_left(tmp_path):
    shot = Shot(tmp_path, pan(7, (3.0, 1.0)) + pan(2, seed=1), disc())
    shot.clean(stmap=tmp_path / "st.####.exr", stmap_frame=FIRST + 1)
    for frame, (right, down, linked) in {
        1002: (0, 0, 1),
        1007: (15, 5, 1),
        1009: (0, 0, 0),
    }.items():
        st = pixels_of(tmp_path / f"st.{frame}.exr")
        assert st.dtype == np.float32
        position = st[56, 88, 0] * SIZE[1], (1 - st[56, 88, 1]) * SIZE[0]
        assert position == pytest.approx((88.5 + right, 56.5 + down), abs=0.1)
        assert (st[..., 3] == linked).all()


def test_a_reference_outside_the_shot_is_refused(tmp_path):
    with pytest.raises(NodeError, match="reference frame 5 is outside the shot"):
        Shot(tmp_path, pan(2), disc()).clean(stmap=tmp_path / "st.####.exr", stmap_frame=5)
