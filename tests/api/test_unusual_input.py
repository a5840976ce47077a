"""Whole removals, from plates and mattes as they come from elsewhere."""

import numpy as np
import pytest

from cleanplate.api import CleanplateError, remove_graph

from support.files import pixels_of, save
from support.shots import PAINT, decibels, disc, display, pan

SIZE = (48, 64)
HOLE = disc(32, 24, 8, SIZE)


def codes(values, kind=np.uint8):
    return np.rint(values.clip(0, 1) * np.iinfo(kind).max).astype(kind)


def remove(folder, plates, mask, extension="exr", first=1, headers=({},) * 4, **options):
    """The frames before and after, in the order of their names."""
    for frame, plate, header in zip(range(first, first + 4), plates, headers, strict=True):
        save(folder / f"plate.{frame:04d}.{extension}", plate, **header)
    plate, output = (folder / f"{name}.####.{extension}" for name in ("plate", "out"))
    remove_graph(plate, mask, output, **options).render()
    files = [sorted(folder.glob(f"{name}.*")) for name in ("plate", "out")]
    return [[pixels_of(file) for file in shot] for shot in files]


def painted(truth):
    return [np.where(HOLE[..., None] > 0, np.float32(PAINT), frame) for frame in truth]


@pytest.mark.parametrize(
    ("extension", "stored", "header"),
    [
        ("PNG", lambda rgb: codes(display(rgb), np.uint16), {}),
        ("png", lambda rgb: codes(display(rgb[..., :1])), {}),
        ("dpx", lambda rgb: codes(0.6 * display(rgb), np.uint16), {"oiio__BitsPerSample": 10}),
        ("exr", lambda rgb: np.dstack([rgb, np.ones(SIZE, np.float32)]) / 2, {}),
        ("exr", lambda rgb: rgb * (rgb == np.float32(PAINT)), {}),
    ],
    ids=["16 bits", "grey", "log", "premultiplied", "black"],
)
def test_plates_of_every_kind_with_negative_frames(tmp_path, extension, stored, header):
    truth, mask = pan(4, size=SIZE), save(tmp_path / "mask.exr", HOLE)
    plates = map(stored, painted(truth))
    before, after = remove(tmp_path, plates, mask, extension, -2, [header] * 4)
    for old, new, frame in zip(before, after, [1, 0, 2, 3], strict=True):
        assert new.dtype == old.dtype
        np.testing.assert_array_equal(new[HOLE == 0], old[HOLE == 0])
        true = stored(truth[frame]).astype(float)
        assert np.abs(new - true)[HOLE > 0].mean() <= 0.03 * true.mean()


def test_a_plate_may_change_its_size(tmp_path):
    truth = pan(4, size=(64, 96))
    truth[:2] = [frame[:48, :64] for frame in truth[:2]]
    holes = [disc(32, 24, 8, frame.shape[:2]) for frame in truth]
    for number, hole in enumerate(holes, 1):
        save(tmp_path / f"mask.{number}.exr", hole)
    plates = [frame * (1 - hole[..., None]) for frame, hole in zip(truth, holes, strict=True)]
    _, after = remove(tmp_path, plates, tmp_path / "mask.#.exr")
    assert min(map(decibels, after, truth, holes)) > 30
    with pytest.raises(CleanplateError, match=r"mask.1.exr is 64x48, but .*0003.exr is 96x64"):
        remove(tmp_path, plates, tmp_path / "mask.1.exr")


def test_an_inverted_mask_is_pointed_out_and_can_be_turned(tmp_path, caplog):
    caplog.set_level("INFO")
    truth, mask = pan(4, size=SIZE), save(tmp_path / "mask.png", codes(1 - HOLE))
    _, after = remove(tmp_path, painted(truth), mask, invert_masks=True)
    assert min(map(decibels, after, truth, [np.ones(SIZE)] * 4)) > 40
    assert "inverted?" not in caplog.text
    remove_graph(tmp_path / "plate.####.exr", mask, tmp_path / "out.####.exr").pull("mask")
    assert "should it be inverted?" in caplog.text


def test_a_mask_with_other_frame_numbers_says_which(tmp_path):
    for frame in (1001, 1002):
        save(tmp_path / f"mask.{frame}.exr", HOLE)
    with pytest.raises(CleanplateError, match="the sequence has frames 1001-1002"):
        remove(tmp_path, pan(4, size=SIZE), tmp_path / "mask.####.exr")
