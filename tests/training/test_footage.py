import cv2
import numpy as np
import pytest

from cleanplate.training.footage.holes import Echoes, Holes
from cleanplate.training.footage.scene import Scene
from cleanplate.training.footage.source import Excerpt
from cleanplate.training.library import Library
from cleanplate.training.reading import read_folder, read_shot

from support.files import save
from support.learned import collage, panning_shot


@pytest.mark.parametrize("seed", range(4))
def test_a_scenes_motion_is_what_its_frames_show(seed):
    library = Library([[np.sqrt(collage(200, 200)).astype(np.float16)]])
    scene = Scene(np.random.default_rng(seed), library, 96, 128, rigid=True)
    here, there = (cv2.blur(scene.render(time), (3, 3)) for time in (0, 1))
    landing = scene.motion(0, 1) + np.dstack(np.indices((96, 128), np.float32)[::-1])
    moved = cv2.remap(there, landing, None, cv2.INTER_LINEAR)
    assert np.median(np.abs(moved - here)) < 0.012
    np.testing.assert_array_equal(scene.render(1), scene.render(1))


def test_holes_vary_in_size_and_some_move():
    holes = [Holes(np.random.default_rng(seed), 96, 128) for seed in range(30)]
    areas = [hole.at(0).mean() for hole in holes]
    assert 0 < min(areas) < 0.05 and 0.12 < max(areas) < 0.5
    assert 8 < sum((hole.at(0) != hole.at(5)).any() for hole in holes) < 26


def test_an_excerpt_turns_back_at_the_ends():
    excerpt = Excerpt(
        np.random.default_rng(0), [np.full((1, 1, 3), n, np.float16) for n in range(4)]
    )
    played = [int(excerpt.render(time)[0, 0, 0]) for time in range(-9, 9)]
    assert set(played) == {0, 1, 2, 3} and set(np.abs(np.diff(played))) == {1}


def test_numbered_stills_are_not_taken_for_a_sequence(tmp_path):
    panning_shot(tmp_path / "shot", under=0.2, speed=1, frames=11)
    (tmp_path / "shot/mask.exr").unlink()
    for number in range(9):
        save(tmp_path / f"photo{number}.exr", collage(40, 60, seed=number), "RGB")
    assert sorted(map(len, read_folder(tmp_path, for_motion=True).shots)) == [1] * 9 + [11]


def test_a_shot_is_read_without_what_its_mask_covers(tmp_path):
    _, hole = panning_shot(tmp_path)
    (shot,) = read_shot(tmp_path / "plate.#.exr", [tmp_path / "mask.exr"], None, True).shots
    assert len(shot) == 9
    assert all(np.array_equal(np.isnan(picture).any(axis=2), hole) for picture in shot)


def test_a_shots_own_holes_come_back_elsewhere_at_their_size():
    frames = np.ones((8, 40, 60, 3), np.float16)
    frames[:, 5:15, 5:20] = np.nan
    rng = np.random.default_rng(0)
    holes = np.array([Echoes(rng, Excerpt(rng, frames)).at(3) for _ in range(20)])
    assert (holes.sum(axis=(1, 2)) == 150).all()
    assert holes[:, 5:15, 5:20].mean() < 0.2
