from support.files import planes_of
from support.shots import Shot, disc, pan


def test_seen_and_synthesised_pixels_are_told_apart(tmp_path):
    mattes = [disc(40, 56) + disc(130, 56) * (t != 3) for t in range(5)]
    Shot(tmp_path, pan(5, (0.0, 0.0)), mattes).clean(provenance=tmp_path / "from.####.exr")
    layer = {name[11:]: plane for name, plane in planes_of(tmp_path / "from.1002.exr").items()}
    assert layer["synthesised"][56, 130] < 0.01 < 0.99 < layer["synthesised"][56, 40]
    assert layer["confidence"][56, 40] < 0.1 < 0.9 < layer["confidence"][56, 130]
    assert layer["source_frame"][56, 130] == 1004
    assert (layer["filled"] == mattes[1]).all()
    assert not any(plane[mattes[1] == 0].any() for plane in layer.values())
