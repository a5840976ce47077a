import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import OpenImageIO as oiio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageCms

from cleanplate.api import MATTE, CleanplateError, Graph, Image, Region
from cleanplate.engine.media.reading import read_image
from cleanplate.engine.media.writing import write_image

from support.files import (
    attributes_of,
    copy,
    header,
    noise,
    pixels_of,
    planes_of,
    same_bits,
    save,
    save_parts,
    spec_of,
)

METADATA = {
    "PixelAspectRatio": 2.0,
    "smpte__TimeCode": ("timecode", (0x01020304, 7)),
    "FramesPerSecond": ("rational", (24000, 1001)),
    "worldToCamera": ("matrix", tuple(map(float, range(16)))),
    "DateTime": "2020:01:02 03:04:05",
    "studio/shot": "sé 010",
}
LAYOUT = ("compression", "oiio:RowsPerChunk", "openexr:chunkCount")


def assert_alike(source, output, part=0, but=()):
    before, after = planes_of(source, part), planes_of(output, part)
    assert list(after) == list(before)
    assert all(same_bits(before[name], after[name]) for name in before)
    old, new = spec_of(source, part), spec_of(output, part)
    assert (new.roi, new.roi_full, new.tile_width) == (old.roi, old.roi_full, old.tile_width)
    ignored = dict.fromkeys(but)
    assert attributes_of(output, part) | ignored == attributes_of(source, part) | ignored


@pytest.mark.parametrize("compression", [None, "rle"])
@pytest.mark.parametrize("layout", [{}, {"tile": 32}, {"openexr__lineOrder": "decreasingY"}])
def test_an_awkward_exr_passes_through(tmp_path, compression, layout):
    main = noise((150, 37, 6), np.float32)
    main[0, :3, 0] = np.nan, np.inf, -0.0
    names = ["R", "G", "B", "A", "Z", "spec.R"]
    types = ["half"] * 4 + ["float", "half"]
    window = {"display": (0, 0, 30, 140), "compression": "piz", **layout, **METADATA}
    other = noise((5, 9, 2))
    parts = [
        (main, header(main, names, (-3, -5), types=types, name="main", **window)),
        (other, header(other, ["u", "v"], (4, 4), name="motion", **window)),
    ]
    source = save_parts(tmp_path / "a.exr", parts)
    output = copy(source, tmp_path / "new" / "folder" / "b.exr", compression=compression)
    for part in (0, 1):
        assert_alike(source, output, part, but=LAYOUT if compression else ())


@pytest.mark.parametrize(
    ("name", "dtype", "count", "options"),
    [
        ("a.dpx", np.uint16, 3, {"oiio__BitsPerSample": 10, "dpx__Transfer": "Printing density"}),
        ("a.dpx", np.uint16, 3, {"oiio__BitsPerSample": 12, "dpx__TimeCode": "01:02:03:04"}),
        ("a.dpx", np.uint16, 4, {}),
        ("a.png", np.uint8, 4, {"oiio__UnassociatedAlpha": 1}),
        ("a.PNG", np.uint16, 3, {}),
        ("a.png", np.uint8, 2, {"oiio__UnassociatedAlpha": 1, "names": "YA"}),
        ("a.tif", np.uint8, 4, {"oiio__UnassociatedAlpha": 1, "compression": "lzw"}),
        ("a.tif", np.uint16, 5, {"tile": 16}),
        ("a.tif", np.uint32, 1, {}),
        ("a.exr", np.uint32, 2, {"tile": 16, "names": ["id", "instance"]}),
        ("a.tif", np.float16, 3, {"tiff__half": 1}),
        ("a.tif", np.float32, 4, {"compression": "none"}),
    ],
)
def test_other_formats_keep_their_bits(tmp_path, name, dtype, count, options):
    source = save(tmp_path / name, noise((70, 33, count), dtype), **options)
    assert pixels_of(source).dtype == dtype
    assert_alike(source, copy(source, tmp_path / f"copy of {name}"))


@pytest.mark.parametrize("extension", ["png", "tif", "jpg"])
def test_an_icc_profile_survives(tmp_path, extension):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    icc = {"ICCProfile": (f"uint8[{len(profile)}]", np.frombuffer(profile, np.uint8))}
    source = save(tmp_path / "a.png", noise((8, 8, 3), np.uint8), **icc)
    output = copy(source, tmp_path / f"b.{extension}")
    assert attributes_of(output)["ICCProfile"] == list(profile)


@pytest.mark.parametrize("compression", ["dwaa", "b44", "pxr24"])
def test_a_lossy_source_loses_no_more(tmp_path, compression):
    types = ["half", "half", "float"]
    source = save(tmp_path / "a.exr", noise((300, 20, 3)), types=types, compression=compression)
    output = copy(source, tmp_path / "b.exr")
    assert attributes_of(output)["compression"] == "zip"
    assert_alike(source, output, but=(*LAYOUT, "openexr:dwaCompressionLevel"))


def test_ids_beside_colour_keep_all_32_bits(tmp_path):
    ids = noise((20, 9), np.uint32)
    pixels = np.dstack([noise((20, 9, 3), np.float32), ids.view(np.float32)])
    source = save(tmp_path / "a.exr", pixels, ["R", "G", "B", "id"], types=["half"] * 3 + ["float"])
    source.write_bytes(source.read_bytes().replace(b"id\0\2\0\0\0", b"id\0\0\0\0\0", 1))
    assert same_bits(planes_of(copy(source, tmp_path / "b.exr", compression="piz"))["id"], ids)
    with pytest.raises(CleanplateError, match="would damage the IDs in id"):
        copy(source, tmp_path / "c.exr", compression="dwaa")


def test_a_mip_map_becomes_its_top_level(tmp_path):
    pixels, source = noise((64, 64, 3)), tmp_path / "a.exr"
    assert oiio.ImageBufAlgo.make_texture(oiio.MakeTxTexture, oiio.ImageBuf(pixels), str(source))
    output = copy(source, tmp_path / "b.exr")
    assert same_bits(pixels_of(output), pixels_of(source))
    assert "textureformat" not in attributes_of(output)


def test_an_aces_container_can_be_compressed(tmp_path):
    flag = {"compression": "none", "openexr__ACESContainerPolicy": "relaxed"}
    source = save(tmp_path / "a.exr", noise((8, 8, 3)), **flag)
    assert "acesImageContainerFlag" in attributes_of(copy(source, tmp_path / "b.exr"))
    output = copy(source, tmp_path / "c.exr", compression="zip")
    assert "acesImageContainerFlag" not in attributes_of(output)
    assert same_bits(pixels_of(output), pixels_of(source))


@pytest.mark.parametrize("extension", ["exr", "tif", "dpx"])
def test_no_date_is_stamped(tmp_path, extension):
    source = save(tmp_path / "a.png", noise((8, 8, 3), np.uint8))
    assert "DateTime" not in attributes_of(copy(source, tmp_path / f"b.{extension}"))


def test_half_saturates_and_depth_spares_other_layers(tmp_path):
    source = save(tmp_path / "a.exr", np.full((4, 4, 4), 1e6, np.float32), "RGBZ")
    planes = planes_of(copy(source, tmp_path / "b.exr", depth="half"))
    assert (planes["R"].dtype, planes["R"].max(), planes["Z"].max()) == (np.float16, 65504, 1e6)


def test_linear_becomes_srgb_with_straight_alpha_and_back(tmp_path):
    premultiplied = np.full((4, 4, 4), (0.2158605 / 2, 0, 0.5, 0.5), np.float32)
    png = copy(save(tmp_path / "a.exr", premultiplied), tmp_path / "b.png", depth="uint8")
    assert pixels_of(png)[0, 0].tolist() == [128, 0, 255, 128]
    assert pixels_of(copy(png, tmp_path / "c.exr")) == pytest.approx(premultiplied, abs=3e-3)


def test_linear_survives_a_trip_through_log_dpx(tmp_path):
    grey = np.geomspace(0.05, 50, 16, dtype=np.float32).reshape(4, 4, 1).repeat(3, axis=2)
    dpx = copy(save(tmp_path / "a.exr", grey), tmp_path / "b.dpx")
    assert attributes_of(dpx)["oiio:BitsPerSample"] == 10
    assert pixels_of(copy(dpx, tmp_path / "c.exr")) == pytest.approx(grey, rel=0.01)


def test_a_conversion_is_made_and_tagged(tmp_path):
    source = save(tmp_path / "a.exr", np.full((4, 4, 3), (1, 0, 0), np.float32))
    output = copy(source, tmp_path / "b.exr", colour_space="ACEScg")
    assert pixels_of(output)[0, 0] == pytest.approx([0.6131, 0.0702, 0.0206], abs=1e-4)
    assert attributes_of(output)["chromaticities"][0] == pytest.approx(0.713)


def test_a_conversion_leaves_later_parts_alone(tmp_path):
    pixels = noise((4, 4, 3))
    source = save_parts(tmp_path / "a.exr", [(pixels, header(pixels, name=n)) for n in "ab"])
    assert same_bits(pixels_of(copy(source, tmp_path / "b.exr", colour_space="ACEScg"), 1), pixels)


def test_pages_of_a_tiff_are_parts(tmp_path):
    pages = [noise((4, 5, 3), np.uint8), noise((6, 2, 1), np.uint16)]
    source = save_parts(tmp_path / "a.tif", [(page, header(page)) for page in pages])
    assert_alike(source, copy(source, tmp_path / "b.tif"), 1, but=["tiff:RowsPerStrip"])


def test_a_format_with_one_window_gets_the_display_window(tmp_path):
    source = save(
        tmp_path / "a.exr", np.ones((2, 9, 3), "f2"), corner=(-2, 1), display=(0, 0, 5, 4)
    )
    pixels = pixels_of(copy(source, tmp_path / "b.png", depth="uint8"))
    assert pixels[..., 0].tolist() == [[0] * 5, [255] * 5, [255] * 5, [0] * 5]


def test_channels_are_never_dropped_unasked(tmp_path):
    source = save(tmp_path / "a.exr", np.ones((8, 8, 5), "f2"), "RGBAZ")
    with pytest.raises(CleanplateError, match="cannot hold A, Z"):
        copy(source, tmp_path / "b.jpg")
    assert pixels_of(copy(source, tmp_path / "b.jpg", channels=["rgb"])).shape == (8, 8, 3)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("b.#.exr", {"compression": "zipp"}, "no compression 'zipp'"),
        ("b.#.png", {"depth": "half"}, "no depth 'half'"),
        ("b.#.cin", {}, "must end in one of"),
        ("b.exr", {}, r"one file, for frames 1-2; .* b\.####\.exr"),
        ("a.%d.exr", {}, "overwrite"),
        ("a.1.exr/b.#.exr", {}, "cannot write"),
    ],
)
def test_mistakes_are_explained_and_write_nothing(tmp_path, name, settings, message):
    frames = {save(tmp_path / f"a.{frame}.exr", noise((4, 4, 3))) for frame in (1, 2)}
    with pytest.raises(CleanplateError, match=message):
        copy(tmp_path / "a.#.exr", tmp_path / name, **settings)
    assert set(tmp_path.iterdir()) == frames


def test_frame_numbers_are_kept(tmp_path):
    for frame in (-1, 0, 1):
        save(tmp_path / f"a.{frame}.exr", noise((4, 4, 3)))
    copy(tmp_path / "a.#.exr", tmp_path / "out" / "b.$F3.exr")
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {"b.-01.exr", "b.000.exr", "b.001.exr"}


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-900], lambda data: data[:-900] + bytes(900)]
)
def test_damage_is_not_copied_and_the_old_output_stays(tmp_path, damage):
    source = save(
        tmp_path / "a.exr", np.ones((200, 900, 3), "f2").cumsum(axis=1), compression="zip"
    )
    source.write_bytes(damage(source.read_bytes()))
    output = tmp_path / "b.exr"
    output.write_text("earlier")
    with pytest.raises(CleanplateError, match=r"cannot read .*a\.exr"):
        copy(source, output)
    assert output.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {source, output}


OUT_OF_SPACE = """
import resource, sys
from pathlib import Path
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media.reading import read_image
from cleanplate.engine.media.writing import write_image
source = Path(sys.argv[1])
unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
for name, depth in zip("exr exr dpx tif png jpg".split(), [None, "float"] + [None] * 4):
    output = source.with_name(f"b.{name}")
    write_image(read_image(source), output, depth)
    size = output.stat().st_size
    output.unlink()
    for room in (size // 2, size - 1):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, unlimited[1]))
        try:
            write_image(read_image(source), output, depth)
            print(name, "was cut short unnoticed at", room, "of", size)
        except CleanplateError as error:
            print(error)
        resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_running_out_of_space_leaves_no_file(tmp_path):
    source = save(tmp_path / "a.exr", noise((100, 100, 3)))
    run = subprocess.run(
        [sys.executable, "-c", OUT_OF_SPACE, source], capture_output=True, text=True
    )
    assert [line[:12] for line in run.stdout.splitlines()] == ["cannot write"] * 12, run
    assert all("too large" in line for line in run.stdout.splitlines()), run.stdout
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("suffix", ["exr", "png", "tif", "dpx", "jpg", "mov"])
def test_a_matte_is_written_with_its_values_as_they_are(tmp_path, suffix):
    alpha = np.zeros((32, 48), np.float32)
    alpha[8:24, 16:32], alpha[8:24, 32:40] = 1, 0.4
    graph = Graph()
    roto = graph.add("roto", "Reader", path=save(tmp_path / "roto.exr", alpha, ["A"]))
    matte = graph.add("matte", "Matte", {"mattes": [roto]})
    graph.add("out", "Writer", {"source": matte}, path=tmp_path / f"out.{suffix}")
    graph.render()
    back = Graph()
    found = back.pull(back.add("in", "Reader", path=tmp_path / f"out.{suffix}"), as_type=MATTE)
    assert found.over(found.display_window) == pytest.approx(alpha, abs=0.02)


@pytest.mark.parametrize("edit", ["attribute", "window", "names"])
def test_a_nodes_change_to_the_header_is_written(tmp_path, edit):
    image = read_image(save(tmp_path / "in.exr", noise((16, 16, 3))))
    part, header = image.parts[0], image.parts[0].metadata.copy()
    header.attribute("shot", "me")
    changes = {
        "attribute": {"metadata": header},
        "window": {"display_window": Region(0, 0, 8, 8)},
        "names": {"channels": tuple(replace(c, name=f"left.{c.name}") for c in part.channels)},
    }
    write_image(replace(image, parts=(replace(part, **changes[edit]),)), tmp_path / "out.exr")
    spec = spec_of(tmp_path / "out.exr")
    changed = (
        spec.getattribute("shot") == "me",
        spec.full_width == 8,
        "left.R" in spec.channelnames,
    )
    assert changed == tuple(name == edit for name in changes)


def test_a_still_is_written_on_every_frame_that_is_asked_for(tmp_path):
    graph = Graph()
    still = graph.add("still", "Reader", path=save(tmp_path / "in.exr", noise((8, 8, 3))))
    graph.add("out", "Writer", {"source": still}, path=tmp_path / "out.#.exr")
    graph.render("5-7")
    assert sorted(path.name for path in tmp_path.glob("out*")) == [
        f"out.{n}.exr" for n in (5, 6, 7)
    ]


@given(
    top=st.integers(-20, 300),
    rows=st.integers(0, 60),
    corner=st.integers(-9, 9),
    compression=st.sampled_from(["zip", "zips", "piz"]),
)
def test_a_mostly_black_exr_is_the_file_that_a_whole_write_gives(top, rows, corner, compression):
    window, drawn = Region(corner, corner, 20, 290), Region(3, top, 9, top + rows)
    plate = Image.from_array(noise((*window.shape, 3)), data_window=window)
    sparse = plate.with_only({"A": noise(drawn.shape, np.float32)}, drawn, data=True)
    whole = plate.with_only({"A": sparse.channel("A", window)}, window, data=True)
    with TemporaryDirectory() as folder:
        paths = Path(folder, "sparse.exr"), Path(folder, "whole.exr")
        for image, path in zip((sparse, whole), paths, strict=True):
            write_image(image, path, compression=compression)
        assert paths[0].read_bytes() == paths[1].read_bytes()
