import struct
import zlib

import numpy as np
import pytest

from cleanplate.api import CleanplateError, Graph, Region
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import Input, PortType
from cleanplate.engine.values.types import MATTE

from support.files import noise, reading, save

ROWS, COLUMNS = np.mgrid[:60, :80]
DISTANCE = np.hypot(ROWS - 28, COLUMNS - 37)
SHAPE = np.clip((15 - DISTANCE) / 3, 0, 1).astype(np.float16)
BLACK, WHITE = np.zeros_like(SHAPE), np.ones_like(SHAPE)
PICTURE = np.abs(noise((60, 80, 3))) / 9


def matte(*paths, scale=1, **parameters):
    graph = Graph()
    readers = [graph.add(f"roto{i}", "Reader", path=path) for i, path in enumerate(paths)]
    graph.add("matte", "Matte", {"mattes": readers}, **parameters)
    return graph.pull("matte", scale=scale)


def alpha(*paths, **parameters):
    result = matte(*paths, **parameters)
    return result.over(result.display_window)


def codes(*planes):
    return np.rint(np.dstack(planes).astype(float) * 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("planes", "names", "expected"),
    [
        ([SHAPE], ["A"], SHAPE),
        ([SHAPE], ["Y"], SHAPE),
        ([SHAPE], ["mask.a"], SHAPE),
        ([BLACK, SHAPE, BLACK], "RGB", SHAPE),
        ([PICTURE, SHAPE], "RGBA", SHAPE),
        ([SHAPE, SHAPE, SHAPE, WHITE], "RGBA", SHAPE),
        ([SHAPE, BLACK, BLACK, BLACK], "RGBA", SHAPE),
        ([SHAPE, SHAPE, SHAPE, WHITE - np.float16(0.004)], "RGBA", SHAPE),
        ([SHAPE, SHAPE, SHAPE, np.where(ROWS, WHITE, 0.5)], "RGBA", SHAPE),
        # Frames that the object has left.
        ([BLACK, BLACK, BLACK, WHITE], "RGBA", BLACK),
        ([PICTURE, BLACK], "RGBA", BLACK),
        ([WHITE, WHITE, WHITE, BLACK], "RGBA", BLACK),
        # Frames that it fills.
        ([WHITE], ["A"], WHITE),
        ([WHITE, WHITE, WHITE, WHITE], "RGBA", WHITE),
        ([PICTURE, WHITE], "RGBA", WHITE),
    ],
)
def test_the_matte_is_found_where_roto_puts_it(tmp_path, planes, names, expected):
    assert np.array_equal(alpha(save(tmp_path / "a.exr", np.dstack(planes), names)), expected)


@pytest.mark.parametrize("count", [1, 3])
def test_no_colour_transform_is_applied(tmp_path, count):
    path = save(tmp_path / "a.png", codes(*[SHAPE] * count))
    assert alpha(path) == pytest.approx(SHAPE, abs=0.003)


@pytest.mark.parametrize(
    ("name", "stored", "expected"),
    [
        ("ones.png", np.uint8(SHAPE > 0), SHAPE > 0),
        ("bytes.png", np.uint16(codes(SHAPE)), SHAPE),
        ("bytes.exr", SHAPE * 255, SHAPE),
        ("video.png", np.uint8(np.rint(16 + 219 * SHAPE)), SHAPE),
        ("log.dpx", np.uint16(64 * (95 + 590 * np.float32(SHAPE))), SHAPE),
        ("lifted.exr", np.float32(SHAPE) + np.float32(1e-5), SHAPE),
        ("empty.png", np.uint8(BLACK + 16), BLACK),
        ("ramp.exr", np.float32(COLUMNS + 1) / 80, (COLUMNS + 1) / 80),
        ("grey.exr", WHITE / 2, WHITE / 2),
    ],
)
def test_other_ranges_become_0_to_1(tmp_path, name, stored, expected):
    found = alpha(save(tmp_path / name, stored))
    np.testing.assert_allclose(found, expected, atol=0.005)
    assert not found[expected == 0].any()


@pytest.mark.parametrize(
    "black",
    [noise(SHAPE.shape, np.uint8) % 3 // 2 / 255, noise(SHAPE.shape, np.uint8) / 255 * 0.02],
    ids=["dither", "key"],
)
def test_a_noisy_black_is_not_matte(tmp_path, black):
    found = alpha(save(tmp_path / "a.exr", np.float32(np.maximum(SHAPE, black))))
    assert not found[SHAPE == 0].any()
    np.testing.assert_allclose(found, SHAPE, atol=0.03)


def test_a_faint_wire_across_the_frame_is_not_noise(tmp_path):
    wire = np.float32(0.05 * np.clip(1.5 - np.abs(ROWS - 0.74 * COLUMNS), 0, 1))
    assert np.array_equal(alpha(save(tmp_path / "a.exr", wire)), wire)


def test_a_white_that_falls_short_inverts_to_black(tmp_path):
    found = alpha(save(tmp_path / "a.png", codes(0.99 * (1 - SHAPE))), invert=True)
    assert not found[SHAPE == 0].any()


@pytest.mark.parametrize(
    ("stored", "note"),
    [
        (SHAPE, None),
        (np.float16(ROWS > 20), None),
        (1 - SHAPE, "should it be inverted?"),
        (1 - SHAPE[:30], "should it be inverted?"),
        (PICTURE, "covers every pixel"),
    ],
    ids=["sound", "ground", "inverted", "inverted at the border", "photograph"],
)
def test_a_matte_that_looks_wrong_is_pointed_out(tmp_path, caplog, stored, note):
    caplog.set_level("INFO")
    matte(save(tmp_path / "a.exr", stored))
    assert note in caplog.text if note else not caplog.text


def test_a_rectangle_cropped_to_its_bounds(tmp_path):
    pixels = np.dstack([BLACK, BLACK, BLACK, WHITE])[:5, :7]
    result = matte(save(tmp_path / "a.exr", pixels, corner=(10, 20), display=(0, 0, 80, 60)))
    assert (result.region, result.display_window) == (Region(10, 20, 17, 25), Region(0, 0, 80, 60))


def test_repeating_strips_are_each_put_in_place(tmp_path):
    tall = np.zeros((400, 9), np.float16)
    tall[[3, 67, 200, 387], [2, 2, 5, 2]] = 1
    assert np.array_equal(alpha(save(tmp_path / "a.exr", tall, "A")), tall)


def save_palette(path, labels, palette):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    rows = b"".join(b"\0" + row.tobytes() for row in labels.astype(np.uint8))
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">2I5B", *labels.shape[::-1], 8, 3, 0, 0, 0))
        + chunk(b"PLTE", bytes(palette))
        + chunk(b"IDAT", zlib.compress(rows))
        + chunk(b"IEND", b"")
    )
    return path


@pytest.mark.parametrize(
    ("palette", "expected"),
    [([128, 0, 0, 0, 128, 0], [0, 1, 1]), ([51, 51, 51, 255, 255, 255], [0, 0.2, 1])],
)
def test_palette_colours_are_labels_and_greys_are_amounts(tmp_path, palette, expected):
    path = save_palette(tmp_path / "a.png", np.array([[0, 1, 2]]), [0, 0, 0, *palette])
    assert alpha(path)[0] == pytest.approx(expected)


@pytest.mark.parametrize("quality", [60, 75, 95])
def test_jpeg_ringing_is_not_matte(tmp_path, quality):
    disc = DISTANCE < 15
    path = save(tmp_path / "a.jpg", codes(disc, disc, disc), compression=f"jpeg:{quality}")
    assert np.array_equal(alpha(path), disc)


def test_a_broad_soft_edge_survives_jpeg(tmp_path):
    soft = np.clip((28 - DISTANCE) / 25, 0, 1)
    found = alpha(save(tmp_path / "a.jpg", codes(soft), compression="jpeg:90"))
    assert found[soft > 0.15].min() > 0.1


def test_values_are_clipped_and_nan_is_outside(tmp_path):
    values = np.array([[np.nan, -1, 0.5, 7, np.inf, -np.inf, np.nan]], np.float16)
    result = matte(save(tmp_path / "a.exr", values, "A"))
    assert (result.region, result.alpha.tolist()) == (Region(2, 0, 5, 1), [[0.5, 1, 1]])


@pytest.fixture
def layered(tmp_path):
    planes = np.dstack([BLACK, BLACK, BLACK, SHAPE, SHAPE[::-1]])
    return save(tmp_path / "a.exr", planes, ["R", "G", "B", "wire.mask", "rig.A"])


@pytest.mark.parametrize(("name", "expected"), [("wire.mask", SHAPE), ("Rig", SHAPE[::-1])])
def test_a_named_channel_or_layer(layered, name, expected):
    assert np.array_equal(alpha(layered, channel=name), expected)


@pytest.mark.parametrize(
    ("name", "message"),
    [("wirre", "did you mean 'wire'"), (None, r"name the matte's channel: rig\.A, wire\.mask")],
)
def test_a_wrong_or_needed_name_is_explained(layered, name, message):
    with pytest.raises(CleanplateError, match=message):
        matte(layered, channel=name)


def test_mattes_are_joined_and_then_inverted(tmp_path):
    paths = [save(tmp_path / f"{i}.exr", p, "A") for i, p in enumerate([SHAPE, BLACK, SHAPE[::-1]])]
    union = np.maximum(SHAPE, SHAPE[::-1]).astype(np.float32)
    assert np.array_equal(alpha(*paths), union)
    assert np.array_equal(alpha(*paths, invert=True), 1 - union)


def test_mattes_of_two_sizes_are_refused(tmp_path):
    with pytest.raises(CleanplateError, match=r"b\.exr is 80x30, but .*a\.exr is 80x60"):
        matte(save(tmp_path / "a.exr", SHAPE), save(tmp_path / "b.exr", SHAPE[:30]))


@pytest.mark.parametrize("radius", [1, 1.5, 4, 9.3])
def test_growing_is_round_and_keeps_softness(tmp_path, radius):
    dots = BLACK.copy()
    dots[28, 37], dots[28, 40] = 0.5, 0.25
    expected = np.maximum(0.5 * (radius >= DISTANCE), 0.25 * (radius >= np.roll(DISTANCE, 3, 1)))
    assert np.array_equal(alpha(save(tmp_path / "a.exr", dots), grow=radius), expected)


def test_growth_follows_the_render_scale(tmp_path):
    path = save(tmp_path / "a.exr", SHAPE)
    assert matte(path, grow=8, scale=0.5).region == matte(path, scale=0.5).region.grown(4)


@pytest.mark.parametrize("invert", [False, True])
def test_one_matte_node_feeds_another(tmp_path, invert):
    path = save(tmp_path / "a.exr", WHITE[:5, :7], corner=(10, 20), display=(0, 0, 80, 60))
    graph = Graph()
    first = graph.add("first", "Matte", {"mattes": [graph.add("roto", "Reader", path=path)]})
    graph.add("second", "Matte", {"mattes": [first]}, grow=2, invert=invert)
    expected = Region(0, 0, 80, 60) if invert else Region(10, 20, 17, 25)
    assert graph.pull("second").region == expected.grown(2)


class Definition(Node):
    """Gives its input's region of definition."""

    inputs = {"source": Input(MATTE, "A matte.")}
    outputs = {"region": PortType("region")}

    def render(self, ctx):
        return ctx.definition("source")


@pytest.mark.parametrize(
    ("invert", "expected"), [(False, Region(8, 18, 19, 27)), (True, Region(-2, -2, 82, 62))]
)
def test_region_of_definition(tmp_path, invert, expected):
    path = save(tmp_path / "a.exr", WHITE[:5, :7], corner=(10, 20), display=(0, 0, 80, 60))
    graph = reading(path)
    graph.add("matte", "Matte", {"mattes": ["plate"]}, grow=2, invert=invert)
    graph.add("probe", Definition, {"source": "matte"})
    assert graph.pull("probe") == expected
