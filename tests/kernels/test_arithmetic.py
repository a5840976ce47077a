import weakref
from contextlib import closing
from threading import Event

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cleanplate.kernels.compare import fit_light
from cleanplate.kernels.curve import decode, encode
from cleanplate.kernels.kernel import kernel
from cleanplate.kernels.mesh import chain, invert, mesh_shape, vertices
from cleanplate.kernels.noise import white_noise
from cleanplate.kernels.planes import blur, spread
from cleanplate.kernels.proxy import any_in_blocks, pack, unpack
from cleanplate.kernels.threads import Pool, share


def affine_mesh(matrix, shape):
    points = vertices(mesh_shape(shape))
    return (np.einsum("ij,jyx->iyx", matrix, [*points, points[0] * 0 + 1]) - points).astype("f4")


@given(st.floats(-60000, 60000, width=32), st.floats(1e-3, 1e3))
def test_the_curve_is_invertible(value, exposure):
    back = decode(encode(np.float32([value]), exposure), exposure)[0]
    assert back == pytest.approx(value, rel=1e-5, abs=1e-7 * exposure)


def test_chained_meshes_compose_and_an_inverse_undoes():
    first, second = (cv2.getRotationMatrix2D((40, 30), turn, 1.03) for turn in (2, -5))
    both = second @ np.vstack([first, (0, 0, 1)])
    one, two, expected = (affine_mesh(matrix, (64, 96)) for matrix in (first, second, both))
    assert np.abs(chain(one, two) - expected).max() < 1e-3
    assert np.abs(chain(one, invert(one))).max() < 0.01


@pytest.mark.parametrize("sigma", [0.8, 1.5, 3.0, 7.0])
def test_a_blur_has_the_width_asked_for(sigma):
    line = np.zeros((1, 8, 128), np.float32)
    line[..., 60:68] = 1 / 8
    row, x = blur(line, sigma)[0, 4], np.arange(128) - 63.5
    assert row.sum() == pytest.approx(1, abs=1e-4)
    assert (row * x * x).sum() - 63 / 12 == pytest.approx(sigma**2, rel=0.15)


def test_spread_keeps_what_is_known_and_stays_within_it():
    values = np.random.default_rng(0).uniform(2, 3, (1, 37, 53)).astype(np.float32)
    known = np.ones((37, 53), np.float32)
    known[5:30, 10:] = 0
    filled = spread(values * known - 9 * (1 - known), known)
    assert np.allclose(filled * known, values * known)
    assert 2 <= filled.min() <= filled.max() <= 3


@given(st.integers(1, 5), st.integers(0, 3), st.integers(0, 99))
def test_blocks_see_every_flag_within_their_margin(factor, margin, seed):
    flags = np.random.default_rng(seed).random((6 * factor, 7 * factor)) < 0.02
    grown = cv2.dilate(flags.astype(np.uint8), np.ones((2 * margin + 1,) * 2, np.uint8))
    expected = grown.reshape(6, factor, 7, factor).any(axis=(1, 3))
    assert np.array_equal(any_in_blocks(flags, factor, margin), expected)


def test_packing_keeps_far_more_than_eight_bits():
    picture = np.random.default_rng(0).uniform(-1, 10, (3, 9, 11)).astype(np.float32)
    visible = (picture[0] > 3).astype(np.float32)
    found, shown = unpack(pack(picture, visible, visible > 0))
    assert np.abs(found - picture).max() < 1.3e-4
    assert np.array_equal(shown, visible)


def test_noise_is_white_and_fixed_to_the_picture():
    noise = white_noise(np.empty((200, 200)), -50, -50, 1001)
    assert np.array_equal(white_noise(np.empty((20, 30)), 0, 10, 1001), noise[:, 50:70, 60:90])
    others = np.roll(noise, 1, 0), np.roll(noise, 1, 1), np.roll(noise, 1, 2)
    assert (noise.mean(), noise.std()) == pytest.approx((0, 1), abs=0.01)
    assert (
        max(
            abs((noise * o).mean())
            for o in (*others, white_noise(np.empty((200, 200)), -50, -50, 1002))
        )
        < 0.01
    )


def test_threads_do_not_change_a_result():
    planes = np.random.default_rng(0).random((2, 700, 701), np.float32)
    with closing(Pool(3)) as pool:
        shared = pool.submit(lambda: blur(planes, 1.0)).result()
    assert np.array_equal(shared, blur(planes, 1.0))


def test_a_busy_pool_holds_on_to_nothing_that_was_shared():
    def share_an_array():
        array = np.zeros(4)
        share(lambda block, held=array: None, range(4))
        watch = weakref.ref(array)
        del array
        return watch() is None

    finished = Event()
    with closing(Pool(2)) as pool:
        pool.submit(finished.wait)
        freed = pool.submit(share_an_array).result()
        finished.set()
    assert freed


def test_a_kernel_runs_where_nothing_can_be_cached(monkeypatch):
    from numba.core.caching import _CacheLocator

    from cleanplate.kernels.kernel import kernel

    def read_only(locator):
        raise PermissionError

    monkeypatch.setattr(_CacheLocator, "ensure_cache_path", read_only)

    @kernel
    def number(y, x, out):
        out[y, x] = 10 * y + x

    number((2, 2), out := np.zeros((2, 2), np.float32))
    assert out.tolist() == [[0, 1], [10, 11]]


def test_light_is_matched_only_where_places_agree_on_it():
    random, seen = np.random.default_rng(0), np.ones((96, 96), np.float32)
    source = np.full((3, 96, 96), 0.05, np.float32)

    def median_gains(stops):
        target = source * np.exp2(stops).repeat(24, 1).repeat(24, 2).astype(np.float32)
        return np.median(fit_light(encode(target, 0.2), encode(source, 0.2), seen), axis=(1, 2))

    warmer = np.array([1.0, 0, 0])[:, None, None] + np.zeros((4, 4))
    assert median_gains(warmer) == pytest.approx([2, 1, 1], abs=0.1)
    assert median_gains(warmer + random.normal(0, 1, (3, 4, 4)))[0] < 1.4


def test_kernels_of_one_name_in_two_modules_keep_their_own_code():
    def one(y, x, out):
        out[y, x] = 1.0

    def two(y, x, out):
        out[y, x] = 2.0

    # numba imports the module of a kernel that it finds in its cache, so both are real ones.
    two.__name__, one.__module__, two.__module__ = "one", "math", "cmath"
    out = np.zeros((1, 1), np.float32)
    for body, expected in ((one, 1), (two, 2)):
        kernel(body)(out.shape, out)
        assert out[0, 0] == expected


def test_compiled_kernels_are_not_kept_where_an_uninstall_would_leave_them(tmp_path, monkeypatch):
    import numba

    from cleanplate.kernels.targets import cpu

    def clear(y, x, out):
        out[y, x] = 0.0

    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(cpu.platformdirs, "user_cache_dir", lambda name: str(tmp_path / name))
    assert cpu.launcher(clear, 2).stats.cache_path.startswith(str(tmp_path))
    assert numba.config.CACHE_DIR == ""
