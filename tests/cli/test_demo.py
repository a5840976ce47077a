import numpy as np
import OpenImageIO as oiio

from cleanplate.api import Graph
from cleanplate.api.demo import GUTTER


def balloon_pixels(picture):
    red, green, blue = np.moveaxis(picture[..., :3], 2, 0)
    return np.count_nonzero((red > 0.6) & (green < 0.25) & (blue > green + 0.1))


def test_the_demo_removes_the_balloon(cleanplate, tmp_path):
    code, out, log = cleanplate("demo", "--output", tmp_path)
    assert code == 0, log
    picture = oiio.ImageBuf(out.partition(": ")[2].strip()).get_pixels(oiio.FLOAT)
    width = (picture.shape[1] - GUTTER) // 2
    before, after = picture[:, :width], picture[:, -width:]
    assert balloon_pixels(before) > 1000
    assert balloon_pixels(after) == 0
    assert 0 < (before != after).any(axis=2).mean() < 0.05
    with Graph.load(tmp_path / "demo_remove.yaml").open() as session:
        assert session.writes() == {"out": range(1001, 1025)}
