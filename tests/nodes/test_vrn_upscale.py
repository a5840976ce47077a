import cv2
import numpy as np
import pytest

from cleanplate.api import CleanplateError, Graph, upscale_graph

from support.files import (
    attributes_of,
    header,
    noise,
    pixels_of,
    planes_of,
    same_bits,
    save,
    save_parts,
    spec_of,
)
from support.learned import collage, decibels, reduced, untrained_weights


@pytest.fixture
def upscaled(tmp_path):
    def run(pixels, names="RGB", file=None, threads=None, **options):
        save(tmp_path / "in.exr", pixels, names, **file or {})
        upscale_graph(tmp_path / "in.exr", tmp_path / "out.exr", **options).render(threads=threads)
        return tmp_path / "out.exr"

    return run


def windows(path, part=0):
    s = spec_of(path, part)
    return (s.x, s.y, s.width, s.height), (s.full_x, s.full_y, s.full_width, s.full_height)


@pytest.mark.parametrize("scale", [2, 4])
def test_it_beats_lanczos(upscaled, scale):
    truth = collage(148, 204)
    small = reduced(np.sqrt(truth), scale)
    lanczos = cv2.resize(small, (204, 148), interpolation=cv2.INTER_LANCZOS4) ** 2
    assert (
        decibels(pixels_of(upscaled(small**2, scale=scale)), truth) > decibels(lanczos, truth) + 0.5
    )


def test_exposure_changes_nothing_and_negative_values_stay(upscaled):
    small = collage(33, 47) - 0.1
    plain = pixels_of(upscaled(small))
    np.testing.assert_allclose(pixels_of(upscaled(small * 256)) / 256, plain, atol=1e-4)
    assert (plain < 0).mean() == pytest.approx((small < 0).mean(), abs=0.03)


@pytest.mark.parametrize("scale", [2, 4])
def test_a_highlight_keeps_its_level_and_leaves_no_ring(upscaled, scale):
    small = np.full((40, 40, 3), 0.1, np.float32)
    small[10:20, 10:20] = small[30, 30] = 500
    large = pixels_of(upscaled(small, scale=scale))
    assert large.min() > 0.097
    assert 499 < large[15 * scale, 15 * scale, 0] <= large.max() < 515
    assert large[:, : 9 * scale].max() < 0.103


def test_nan_and_inf_do_not_spread(upscaled):
    small = np.full((20, 20, 3), 0.25, np.float32)
    small[5, 5, 0], small[12, 9] = np.nan, np.inf
    np.testing.assert_allclose(pixels_of(upscaled(small)), 0.25, atol=1e-4)


def test_the_thread_count_changes_no_bit(upscaled):
    small = collage(24, 700)
    assert same_bits(*(pixels_of(upscaled(small, threads=threads)) for threads in (1, 3)))


@pytest.mark.parametrize("shape", [(1, 1), (2, 37), (9, 1)])
def test_any_size(upscaled, shape):
    large = pixels_of(upscaled(np.full((*shape, 3), 0.5, np.float16), scale=4))
    assert same_bits(large, np.full((4 * shape[0], 4 * shape[1], 3), 0.5, np.float16))


def test_windows_scale_and_the_header_stays(upscaled):
    file = {"corner": (-3, 5), "display": (0, 0, 30, 20), "owner": "me", "PixelAspectRatio": 2.0}
    result = upscaled(collage(11, 40), file=file)
    assert windows(result) == ((-6, 10, 80, 22), (0, 0, 60, 40))
    assert attributes_of(result)["PixelAspectRatio"] == 2
    assert attributes_of(result)["Copyright"] == "me"


def test_ids_and_depths_are_never_filtered(tmp_path):
    names = ["R", "G", "B", "Z", "objectID", "CryptoObject00.R", "puzzle.R", "N.X", "N.Y", "N.Z"]
    values, ids = noise((6, 8, len(names)), np.float32), noise((6, 8, 1), np.uint32)
    save_parts(
        tmp_path / "in.exr",
        [
            (values, header(values, names, oiio__subimagename="beauty")),
            (ids, header(ids, ["tag"], oiio__subimagename="tags")),
            (values[..., :1], header(values[..., :1], ["R"], oiio__subimagename="depth")),
        ],
    )
    upscale_graph(tmp_path / "in.exr", tmp_path / "out.exr", unfiltered=["puzzle"]).render()
    for part in range(3):
        before, after = (planes_of(tmp_path / f"{name}.exr", part) for name in ("in", "out"))
        for name, plane in before.items():
            filtered = part == 0 and name in ("R", "G", "B", "N.X", "N.Y", "N.Z")
            assert same_bits(after[name], plane.repeat(2, 0).repeat(2, 1)) != filtered, name


def test_alpha_follows_the_colour_and_vectors_grow(upscaled):
    alpha = reduced(cv2.circle(np.zeros((128, 128), np.float32), (64, 64), 40, 1, -1), 4)
    layers = np.dstack([0.5 * alpha] * 3 + [alpha, np.full_like(alpha, 1.5)])
    result = planes_of(upscaled(layers, ["R", "G", "B", "A", "forward.u"], scale=4))
    assert (result["A"].min(), result["A"].max()) == (0, 1)
    assert np.abs(result["R"] - 0.5 * result["A"]).max() < 0.07
    np.testing.assert_allclose(result["forward.u"], 6)


@pytest.mark.parametrize(
    ("size", "data_window"),
    [("96x54", (0, 0, 96, 54)), ("50X28", (0, 0, 50, 28)), ("64x64", (0, 14, 64, 36))],
)
def test_a_delivery_size_keeps_the_shape_and_the_place(upscaled, size, data_window):
    ramp = np.dstack([np.tile((np.arange(32, dtype=np.float32) + 0.5) / 32, (18, 1)) + 1] * 4)
    result = upscaled(ramp, ["R", "G", "B", "other.x"], size=size)
    width, height = map(int, size.lower().split("x"))
    assert windows(result) == (data_window, (0, 0, width, height))
    for plane in planes_of(result).values():
        expected = (np.arange(width) + 0.5) / width + 1
        np.testing.assert_allclose(plane[9, 8:-8], expected[8:-8], atol=0.004)


def test_frames_may_differ_in_size(tmp_path, cleanplate):
    for frame, shape in enumerate([(12, 20, 3), (21, 9, 3)], 1):
        save(tmp_path / f"in.{frame}.png", noise(shape, np.uint8))
    words = ["upscale", tmp_path / "in.#.png", "--scale", 4, "--output", tmp_path / "out.#.png"]
    assert cleanplate(*words)[0] == 0
    assert [pixels_of(tmp_path / f"out.{n}.png").shape for n in (1, 2)] == [
        (48, 80, 3),
        (84, 36, 3),
    ]


def test_a_proxy_render_is_the_delivery_size_at_that_scale(tmp_path):
    graph = Graph()
    plate = graph.add("plate", "Reader", path=save(tmp_path / "in.exr", collage(20, 40), "RGB"))
    graph.add("large", "VRNUpscale", {"source": plate}, size="120x60")
    assert graph.pull("large", scale=0.5).data_window.shape == (30, 60)


def test_chosen_weights_are_used_and_a_new_file_is_noticed(upscaled, tmp_path):
    small, chosen = collage(20, 20), untrained_weights(tmp_path / "w.safetensors", "upscale2")
    assert not same_bits(pixels_of(upscaled(small, weights=chosen)), pixels_of(upscaled(small)))
    untrained_weights(chosen, "upscale4")
    with pytest.raises(CleanplateError, match="holds upscale4 weights, and upscale2 is needed"):
        upscaled(small, weights=chosen)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"size": "4k"}, "not a size such as"),
        ({"size": "99999x10"}, "up to 16384 a side"),
        ({"size": "10x10"}, "does not fit in 10x10"),
        ({"scale": 4}, "the limit is 16384"),
        ({"unfiltered": ["nothing"]}, "no channel or layer 'nothing'"),
        ({"weights": "absent.safetensors"}, "absent.safetensors"),
    ],
)
def test_mistakes_are_named(upscaled, options, cause):
    with pytest.raises(CleanplateError, match=cause):
        upscaled(np.zeros((2, 5000, 3), np.float16), **options)
