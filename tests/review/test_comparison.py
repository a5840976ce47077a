import json

import cv2
import numpy as np
import pytest

from cleanplate.review.metrics import difference

from support.files import noise, save


@pytest.fixture
def compared(cleanplate):
    def run(*words):
        code, output, error = cleanplate("compare", *words, "--json")
        assert code == 0, error
        return json.loads(output)

    return run


def flat(level):
    return np.full((16, 16, 3), level, np.uint8)


def test_known_differences_by_frame_and_in_total(tmp_path, compared, cleanplate):
    for frame, level in ((7, 151), (8, 202)):
        save(tmp_path / f"a.{frame}.png", flat(level))
    save(tmp_path / "b.png", flat(100))
    found = compared(tmp_path / "a.#.png", tmp_path / "b.png")
    first, total = found["frames"][0], found["total"]
    assert [entry["frame"] for entry in found["frames"]] == [7, 8]
    assert (first["l1"], first["l2"], first["psnr"]) == pytest.approx((0.2, 0.04, 13.979), rel=1e-3)
    assert first["ssim"] == pytest.approx(2 * 151 * 100 / (151**2 + 100**2), rel=1e-3)
    assert (total["l1"], total["psnr"]) == pytest.approx((0.3, 10), rel=1e-3)
    table = cleanplate("compare", tmp_path / "a.#.png", tmp_path / "b.png")[1].splitlines()
    assert [line.split()[:2] for line in table] == [
        ["frame", "PSNR"], ["7", "13.98"], ["8", "7.96"], ["total", "10.00"],
    ]  # fmt: skip


def test_ssim_sees_structure(tmp_path, compared):
    picture = noise((32, 32, 3), np.uint8)
    a, b = save(tmp_path / "a.png", picture), save(tmp_path / "b.png", 255 - picture)
    assert compared(a, b)["total"]["ssim"] < -0.95
    assert compared(a, a)["total"] == pytest.approx(
        {"psnr": None, "ssim": 1, "l1": 0, "l2": 0, "pixels": 1024, "not_finite": 0}
    )


def test_only_the_mask_counts_and_an_empty_one_gives_no_figure(tmp_path, compared):
    other, mask = flat(100), np.zeros((16, 16), np.uint8)
    other[:4], other[12:] = 151, 0
    a, b = save(tmp_path / "a.png", flat(100)), save(tmp_path / "b.png", other)
    assert compared(a, b, "--mask", save(tmp_path / "none.png", mask))["total"]["l1"] is None
    mask[:4] = 255
    total = compared(a, b, "--mask", save(tmp_path / "mask.png", mask))["total"]
    assert (total["pixels"], total["l1"]) == pytest.approx((64, 0.2), rel=1e-3)


def test_highlights_count_and_nan_is_reported(tmp_path, compared):
    bright = np.full((8, 8, 3), 2, np.float32)
    brighter = 2 * bright
    brighter[0, 0, 1] = np.nan
    total = compared(save(tmp_path / "a.exr", bright), save(tmp_path / "b.exr", brighter))["total"]
    assert total["l1"] == pytest.approx(1.055 * (4 ** (1 / 2.4) - 2 ** (1 / 2.4)))
    assert (total["pixels"], total["not_finite"]) == (63, 1)


def test_shots_that_do_not_match_are_refused(tmp_path, cleanplate, compared):
    for name in ("a.1", "a.2", "b.2", "b.3"):
        save(tmp_path / f"{name}.png", flat(1))
    a, b = tmp_path / "a.#.png", tmp_path / "b.#.png"
    code, _, error = cleanplate("compare", a, b)
    assert code == 1 and "has frames 1-2" in error
    assert len(compared(a, b, "--frames", "2")["frames"]) == 1
    code, _, error = cleanplate("compare", a, save(tmp_path / "small.png", flat(1)[:8]))
    assert code == 1 and "is 16x8" in error


def test_frames_are_chosen_as_in_the_other_commands(tmp_path, cleanplate, compared):
    for frame in range(1, 6):
        save(tmp_path / f"a.{frame}.png", flat(frame))
    shot = tmp_path / "a.#.png"
    assert [f["frame"] for f in compared(shot, shot, "--frames", "1-3x2,4")["frames"]] == [1, 3, 4]
    code, _, error = cleanplate("compare", shot, shot, "--frames", "4-7")
    assert code == 2 and "has frames 1-5, not 6" in error
    code, _, error = cleanplate("compare", shot, shot, "--mask-channel", "A")
    assert code == 2 and "goes with --mask" in error


def test_ssim_is_wangs_whatever_the_bands_and_the_mask():
    a = noise((230, 40, 3), np.uint8) / 255
    b = (a + cv2.GaussianBlur(a, (0, 0), 2)) / 2
    inside = noise((230, 40), np.uint8, seed=1) > 100
    inside[90:200] = False

    def mean(values):
        return cv2.GaussianBlur(values, (11, 11), 1.5)

    product, squares = mean(a) * mean(b), mean(a) ** 2 + mean(b) ** 2
    expected = (2 * product + 1e-4) / (squares + 1e-4)
    expected *= (2 * (mean(a * b) - product) + 9e-4) / (mean(a * a + b * b) - squares + 9e-4)
    linear = (np.where(p < 0.04045, p / 12.92, ((p + 0.055) / 1.055) ** 2.4) for p in (a, b))
    found = difference(*map(np.float32, linear), inside)
    assert found.pixels == inside.sum()
    assert found.ssim == pytest.approx(expected[inside].mean(), abs=1e-5)
