import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cleanplate.api import CleanplateError, Region
from cleanplate.engine.cache.memory import MemoryCache
from cleanplate.engine.media.depth import from_float, to_float
from cleanplate.engine.media.file_store import FileStore
from cleanplate.engine.media.reading import read_image
from cleanplate.engine.media.writing import write_image
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import EMPTY

from support.files import (
    attributes_of,
    header,
    noise,
    pixels_of,
    planes_of,
    same_bits,
    save,
    save_parts,
)

ROW = Region(0, 0, 4, 1)


def floats(values, shape=None):
    return np.full(shape, values, np.float32) if shape else np.array(values, np.float32)


def test_every_half_converts_exactly():
    halves = np.arange(65536, dtype=np.uint16).view(np.float16)
    halves = halves[~np.isnan(halves)].reshape(2, -1, 1)
    assert same_bits(to_float(halves), halves.astype(np.float32))
    assert same_bits(from_float(halves.astype(np.float32), halves.dtype), halves)


@given(st.integers(1, 300), st.integers(1, 5), st.integers(0, 3))
def test_linear_of_any_shape_of_crop(height, width, left):
    pixels = noise((300, 8, 4))
    linear = Image.from_array(pixels).linear(Region(left, 0, left + width, height))
    assert linear.flags.c_contiguous
    assert same_bits(linear, pixels[:height, left : left + width, :3].astype(np.float32))


def test_patching_selects_mixes_and_saturates():
    plate = np.array([[np.nan, np.nan, np.inf, 2]], np.float16)[..., None].repeat(3, axis=2)
    colour = floats([[np.nan, 1e9, 5, 4]])[..., None].repeat(3, axis=2)
    patched = Image.from_array(plate).patched(ROW, floats([[0, 1, 0.5, 0.25]]), colour)
    assert np.array_equal(patched.linear(ROW)[0, :, 1], [np.nan, 65504, 5, 2.5], equal_nan=True)


def test_an_empty_patch_changes_nothing():
    image = Image.from_array(noise((4, 4, 3)))
    assert image.patched(EMPTY, floats(0, (0, 0)), floats(0, (0, 0, 3))) is image


@pytest.mark.parametrize(
    ("name", "dtype", "count", "options"),
    [
        ("a.dpx", np.uint16, 3, {"oiio__BitsPerSample": 10}),
        ("a.png", np.uint8, 4, {"oiio__UnassociatedAlpha": 1}),
        ("a.png", np.uint8, 1, {}),
        ("a.exr", np.float16, 3, {}),
    ],
)
def test_pixels_moved_through_linear_keep_their_codes(tmp_path, name, dtype, count, options):
    source = save(tmp_path / name, noise((40, 40, count), dtype), **options)
    image, output = read_image(source), tmp_path / f"patched {name}"
    moved = image.linear(Region(0, 0, 40, 20))
    write_image(image.patched(Region(0, 20, 40, 40), floats(1, (20, 40)), moved), output)
    expected = pixels_of(source)
    expected[20:, :, :3] = expected[:20, :, :3]
    assert same_bits(pixels_of(output), expected)


@pytest.mark.parametrize("compression", ["none", "zips", "zip", "piz", "pxr24", "htj2k256"])
@pytest.mark.parametrize("rows", [[0], [15, 16, 170], [299], range(300)])
def test_a_patch_changes_only_its_pixels(tmp_path, compression, rows):
    main, other = noise((300, 21, 4)), noise((200, 21, 2), seed=1)
    shared = {"display": (0, 0, 15, 280), "compression": compression}
    parts = [
        (main, header(main, None, (-3, -7), name="main", **shared)),
        (other, header(other, ["u", "v"], (-3, 3), name="motion", **shared)),
    ]
    source, output = save_parts(tmp_path / "a.exr", parts), tmp_path / "b.exr"
    alpha = floats(0, (300, 30))
    alpha[rows, 5:] = 1  # Out past the data window.
    extra = {"motion.v": floats(9, (300, 30))}
    patched = read_image(source).patched(
        Region(-3, -7, 27, 293), alpha, floats(7, (300, 30, 3)), extra
    )
    write_image(patched, output)
    main[alpha[:, :21] > 0, :3] = 7
    other[alpha[10:210, :21] > 0, 1] = 9
    assert same_bits(pixels_of(output), main)
    assert same_bits(pixels_of(output, 1), other)
    assert attributes_of(output) == attributes_of(source)


def test_each_strip_is_decoded_once_and_only_if_needed(tmp_path):
    cache = {}

    def memo(tag, compute):
        return cache[tag] if tag in cache else cache.setdefault(tag, compute())

    image = read_image(save(tmp_path / "a.exr", noise((256, 10, 5)), "RGBAZ"), memo=memo)
    image.linear(Region(2, 70, 5, 100))
    assert [strip.shape for strip in cache.values()] == [(64, 10, 3)]
    write_image(image, tmp_path / "b.exr", compression="piz")
    assert [strip.shape for strip in cache.values()] == [(64, 10, 3)] * 4


def test_layers_do_not_each_cost_a_decoding(tmp_path, monkeypatch):
    names = [*"RGBAZ", "a.x", "a.y", "b.Z", "c.x"]
    types = ["float" if "Z" in name else "half" for name in names]
    path = save(tmp_path / "a.exr", np.float32(noise((8, 10, 9))), names, types=types)
    decoded, decode = [], FileStore._decode
    monkeypatch.setattr(FileStore, "_decode", lambda *call: decoded.append(1) or decode(*call))
    image = read_image(path, memo=MemoryCache(1 << 20).get)
    for name in ("a.x", "a.y"):
        assert np.array_equal(image.channel(name, image.data_window), planes_of(path)[name])
    assert len(decoded) == 1
    write_image(image, tmp_path / "b.exr", compression="piz")
    assert len(decoded) == 1 + 3  # Colour, the other halves, and the floats.
    assert same_bits(pixels_of(tmp_path / "b.exr"), pixels_of(path))


def test_a_camera_log_plate_before_and_after_a_patch(tmp_path):
    # LogC4's specification puts 18% grey at 0.2784.
    source = save(tmp_path / "a.exr", floats(0.2784, (1, 3, 3)))
    image = read_image(source, "ARRI LogC4")
    assert image.linear(ROW)[0, :, 1] == pytest.approx([0.18, 0.18, 0.18, 0], abs=1e-3)
    patched = image.patched(ROW, floats([[0, 1, 0.5, 1]]), floats(2.18, (1, 4, 3)))
    assert patched.linear(ROW)[0, :, 1] == pytest.approx([0.18, 2.18, 1.18, 0], abs=1e-3)


def test_added_channels_have_their_own_type_or_are_refused(tmp_path):
    image = read_image(save(tmp_path / "a.exr", noise((2, 4, 3))))
    image = image.with_channels({"fill.frame": floats([[100_001] * 4])}, ROW, np.float32)
    write_image(image, tmp_path / "b.exr")
    planes = planes_of(tmp_path / "b.exr")
    assert planes["fill.frame"].tolist() == [[100_001] * 4, [0] * 4]
    assert same_bits(planes["G"], planes_of(tmp_path / "a.exr")["G"])
    with pytest.raises(CleanplateError, match=r"cannot hold fill\.frame"):
        write_image(image, tmp_path / "b.tif")


def test_a_channel_added_to_a_png_is_refused_unless_it_is_alpha(tmp_path):
    image = read_image(save(tmp_path / "a.png", noise((1, 4, 3), np.uint8)))
    write_image(image.with_channels({"A": floats(1, (1, 4))}, ROW), tmp_path / "b.png")
    assert planes_of(tmp_path / "b.png")["A"].tolist() == [[255] * 4]
    with pytest.raises(CleanplateError, match="cannot hold Z"):
        write_image(image.with_channels({"Z": floats(1, (1, 4))}, ROW), tmp_path / "b.png")


def test_data_keeps_windows_and_metadata_and_is_never_converted(tmp_path):
    source = save(tmp_path / "a.exr", noise((1, 4, 3)), display=(0, 0, 9, 9), shot="sh010")
    values = floats([[0.123456, 0.5, 2, -1]])
    stmap = read_image(source).with_only(dict.fromkeys("RGB", values), ROW, data=True)
    write_image(stmap, tmp_path / "b.exr", colour_space="ACEScct")
    assert same_bits(planes_of(tmp_path / "b.exr")["G"], values)
    assert attributes_of(tmp_path / "b.exr")["shot"] == "sh010"
    assert read_image(tmp_path / "b.exr").colour_space.name == "data"
    assert read_image(tmp_path / "b.exr").display_window == Region(0, 0, 9, 9)
    with pytest.raises(CleanplateError, match="would clip and round"):
        write_image(stmap, tmp_path / "b.png")


def test_a_linear_patch_of_a_log_plate_says_which_linear(tmp_path):
    plate = read_image(save(tmp_path / "a.dpx", noise((1, 4, 3), np.uint16)))
    write_image(plate.with_only(dict.fromkeys("RGBA", floats(1, (1, 4))), ROW), tmp_path / "b.exr")
    assert read_image(tmp_path / "b.exr").colour_space.name == plate.colour_space.linear_name


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["rgba"], ("R", "G", "B", "A")),
        (["alpha", "a"], ("A",)),
        (["spec", "Z"], ("spec.R", "spec.G", "Z")),
    ],
)
def test_names_expand_to_channels(names, expected):
    image = Image.from_array(noise((1, 1, 7)), ["R", "G", "B", "A", "Z", "spec.R", "spec.G"])
    assert image.expand_channels(names) == expected
