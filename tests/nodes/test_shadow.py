import cv2
import numpy as np
import pytest

from support.shots import FIRST, SIZE, Shot, decibels, disc, pan

COUNT = 13
SKY = (0.3, 0.35, 0.45)


def oval(x, y):
    return cv2.ellipse(np.zeros(SIZE, np.float32), (x, y), (20, 5), 0, 0, 360, 1, -1)


def passing(folder, tint=SKY, drop=16, shown=range(COUNT)):
    """A ball crosses a pan, with a patch of this tint `drop` pixels below it."""
    lit, places = pan(COUNT, speed=(-2, 0)), range(16, 16 + 12 * COUNT, 12)
    patches = [oval(x, 40 + drop) * (t in shown) for t, x in enumerate(places)]
    frames = [
        frame * np.where(patch[..., None] > 0, tint, 1)
        for frame, patch in zip(lit, patches, strict=True)
    ]
    return Shot(folder, frames, [disc(x, 40) for x in places]), lit, patches


def added(shot, index, **options):
    matte = shot.pull("shadow", index, shadows=True, **options)
    return matte.over(matte.display_window) - shot.mattes[index]


@pytest.mark.parametrize("drop", [16, 34], ids=["at its foot", "beneath a jump"])
def test_a_shadow_goes_with_its_subject(tmp_path, drop):
    shot, lit, patches = passing(tmp_path, drop=drop)
    results = zip(shot.clean(shadows=True), lit, patches, strict=True)
    assert min(decibels(*result) for result in results) > 34
    near = cv2.dilate(np.maximum(patches[6], shot.mattes[6]), np.ones((13, 13)))
    assert not added(shot, 6)[near == 0].any()


@pytest.mark.parametrize(
    ("tint", "drop"),
    [((1, 1, 1), 16), ((2, 2, 2), 16), ((0.1, 0.9, 0.1), 16), (SKY, -28)],
    ids=["nothing", "a glint", "a green object", "overhead"],
)
def test_what_is_not_its_shadow_is_left(tmp_path, tint, drop):
    assert not added(passing(tmp_path, tint, drop)[0], 6).any()


def test_a_frame_that_shows_no_shadow_takes_that_of_its_neighbours_but_not_across_a_cut(tmp_path):
    shot, _, _ = passing(tmp_path, shown=set(range(COUNT)) - {6})
    below = oval(88, 56) > shot.mattes[6]
    assert added(shot, 6)[below].all()
    assert not added(shot, 6, cuts=[FIRST + 6, FIRST + 7]).any()


def test_an_empty_mask_and_a_single_frame_have_no_shadow(tmp_path):
    shot = Shot(tmp_path / "empty", pan(2), [disc(), 0 * disc()])
    assert not added(shot, 1).any()
    assert not added(Shot(tmp_path / "one", pan(1), disc()), 0).any()
