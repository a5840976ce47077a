import cv2
import numpy as np
import pytest

from cleanplate.api import GraphError, NodeError
from cleanplate.engine.values.mesh_flow import Layout
from cleanplate.nodes.analysis.pieces import islands
from cleanplate.nodes.propagate.blend import blend_sources, seamless
from cleanplate.nodes.propagate.source import Source
from cleanplate.nodes.propagate.target import Target

from support.files import planes_of, save
from support.shots import (
    FIRST,
    SIZE,
    Shot,
    decibels,
    disc,
    display,
    pan,
    save_frames,
    texture,
    view,
)


def roughness(picture, where):
    return np.hypot(*np.gradient(display(picture).mean(axis=2)))[where > 0].mean()


@pytest.mark.parametrize("quality", ["draft", "normal", "best"])
def test_a_pan_gives_back_the_background(tmp_path, quality):
    assert Shot(tmp_path, pan(14), disc()).scores(quality=quality).min() > 38


def test_a_plate_larger_than_its_proxy_keeps_its_finest_detail(tmp_path):
    size, scene = (540, 960), texture(size=(700, 1300), finest=0.8)
    hole = disc(360, 200, 30, size)
    shot = Shot(tmp_path, [view(scene, 19.37 * t, 1.3 * t, size) for t in range(9)], hole)
    clean = shot.clean(regrain=False)[4]
    assert decibels(clean, shot.truth[4], hole) > 38
    assert roughness(clean, hole) == pytest.approx(roughness(shot.truth[4], hole), rel=0.05)


def test_a_long_slow_shot_does_not_drift(tmp_path):
    shot = Shot(tmp_path, pan(70, (0.83, 0.11)), disc())
    assert shot.scores().min() > 36


def test_a_subject_behind_the_hole_keeps_its_own_motion(tmp_path):
    coat, frames = texture(5) * 2, pan(13, (4.0, 0.0))
    for t, frame in enumerate(frames):
        body = disc(40 + 8 * t, 56, 30) > 0
        frame[body] = view(coat, -8 * t)[body]
    assert Shot(tmp_path, frames, disc(radius=12)).scores()[6] > 30


def test_a_passer_by_leaves_no_ghost(tmp_path):
    frames = pan(13, (3.0, 0.0))
    for t, frame in enumerate(frames):
        frame[disc(125, 14 * t - 40, 13) > 0] = 0.9
    assert Shot(tmp_path, frames, disc()).scores().min() > 34


def test_a_holdout_is_kept_in_proportion_and_is_never_a_source(tmp_path):
    truth, post = pan(), np.zeros(SIZE, np.float32)
    post[:, 96:108], post[:, 95] = 1, 0.25
    shot = Shot(tmp_path, truth, disc())
    frames = [np.where(post[..., None] > 0, np.float32(3), frame) for frame in shot.frames]
    shot.plate = save_frames(tmp_path, "plate", frames)
    clean = shot.clean(holdouts=save(tmp_path / "post.exr", post, ["A"]))[6]
    assert (clean[:, 96:108] == 3).all()
    assert clean[56, 95] == pytest.approx(0.25 * 3 + 0.75 * truth[6][56, 95], abs=0.02)
    assert decibels(clean, truth[6], disc() * (post == 0)) > 38


def test_a_soft_matte_is_replaced_in_full_unless_mixing_is_asked_for(tmp_path):
    shot = Shot(tmp_path, pan(), disc() * 0.5)
    assert shot.scores().min() > 38
    half = (shot.truth[6] + shot.frames[6]) / 2
    assert decibels(shot.clean(matte_mode="mix")[6], half, disc()) > 38


def test_feather_fades_outward_only(tmp_path):
    fill = Shot(tmp_path, pan(3), disc()).pull("fill", 1, feather=6)
    row = fill.alpha[56 - fill.region.top, 88 - fill.region.left :]
    assert (row[:15] == 1).all()
    assert len(row) == 21
    assert (np.diff(row[14:]) < 0).all()


def test_nothing_crosses_a_cut(tmp_path):
    red = [frame * (1, 0, 0) for frame in pan(5, (0.0, 0.0))]
    green = [frame * (0, 1, 0) for frame in pan(5, (0.0, 0.0), seed=1)]
    mattes = [disc()] * 5 + [disc(30, 30)] * 5
    clean = Shot(tmp_path, red + green, mattes).clean()
    assert max(np.abs(frame[..., 1]).max() for frame in clean[:5]) < 1e-3
    assert max(np.abs(frame[..., 0]).max() for frame in clean[5:]) < 1e-3


def test_a_flash_is_filled_as_brightly_and_spoils_no_other_frame(tmp_path):
    frames = pan(13)
    frames[6] = frames[6] * (5.0, 6.0, 8.0)
    scores = Shot(tmp_path, frames, disc()).scores()
    assert scores[6] > 30
    assert np.delete(scores, 6).min() > 38


def test_the_fill_follows_changing_exposure_colour_and_gradient(tmp_path):
    slope = np.linspace(-1, 1, SIZE[1])[:, None]
    frames = [
        frame * 2 ** (0.1 * t * np.array([1, 0.6, 0.1]) + 0.06 * t * slope)
        for t, frame in enumerate(pan(14))
    ]
    shot = Shot(tmp_path, frames, disc(50, 56))
    assert shot.scores().min() > 36
    assert shot.scores(relight=False).min() < 33


def test_an_unmasked_shadow_beside_the_hole_does_not_darken_it(tmp_path):
    truth, hole = pan(14), disc(radius=16)
    shade = 1 - 0.65 * cv2.GaussianBlur(disc(88, 82, 18), (0, 0), 1)[..., None]
    clean = Shot(tmp_path, [frame * shade for frame in truth], hole).clean()
    inner = disc(radius=16) > disc(88, 82, 25)
    for frame, lit in zip(clean, truth, strict=True):
        assert frame[inner].mean() == pytest.approx(lit[inner].mean(), rel=0.03)


def test_the_fill_takes_on_its_frames_motion_blur(tmp_path):
    frames, hole = pan(13), disc(radius=18)
    frames[6] = cv2.blur(frames[6], (9, 1))
    clean = Shot(tmp_path, frames, hole).clean()[6]
    assert roughness(clean, hole) == pytest.approx(roughness(frames[6], hole), rel=0.1)
    assert decibels(clean, frames[6], hole) > 33  # A shutter blurs by a box, and we by a Gaussian.


def test_what_is_never_seen_gets_texture_that_sticks_to_the_scene(tmp_path):
    mattes = [disc(130 - 2 * t, 56, 18) for t in range(40)]
    shot = Shot(tmp_path, pan(40, (2.0, 0.0)), mattes)
    clean = shot.clean(regrain=False)
    assert 0.6 < roughness(clean[20], mattes[20]) / roughness(shot.truth[20], mattes[20]) < 1.3
    for t in (1, 16, 39):
        assert decibels(clean[t], np.roll(clean[0], -2 * t, axis=1), mattes[t]) > 38


def test_invented_patches_leave_no_edges_in_a_defocused_background(tmp_path):
    size = (200, 320)
    frame, hole = view(texture(finest=12), 0, 0, size), disc(160, 100, 44, size)
    clean = Shot(tmp_path, [frame], hole).clean()[0]
    ours, truth = (np.abs(cv2.Laplacian(display(p), -1))[hole > 0] for p in (clean, frame))
    assert np.quantile(ours, 0.95) < 4 * np.quantile(truth, 0.95)


def test_a_frame_outside_the_shot_is_named(tmp_path):
    with pytest.raises(NodeError, match="frame 1010 is outside the shot, 1001-1002"):
        Shot(tmp_path, pan(2), disc()).pull("fill", 9)


def test_a_stripe_is_continued_through_a_fixed_logo(tmp_path):
    frame = np.full((*SIZE, 3), 0.1, np.float32) + 0.1 * pan(1)[0]
    frame[52:61] += 0.6
    assert Shot(tmp_path, [frame] * 3, disc(radius=20)).scores().min() > 28


def test_an_invented_wall_is_not_stained_by_the_windows_around_it(tmp_path):
    size = (200, 320)
    rows, columns = np.indices(size)
    frame = np.full((*size, 3), 0.6, np.float32)
    frame[(rows % 40 < 20) & (columns % 40 < 24)] = 0.01
    middle = Shot(tmp_path, [frame], disc(172, 90, 44, size)).clean()[0][
        disc(172, 90, 30, size) > 0
    ]
    assert np.quantile(middle[middle > 0.3], 0.1) > 0.55


def test_markers_that_stick_to_a_large_plate_take_nothing_from_far_frames(tmp_path):
    size, scene = (540, 960), texture()
    places = [(x, y) for x in (200, 700) for y in (100, 400)]
    mattes = [
        sum(disc(x - 3 * t, y, 9 if t == 2 else 12, size) for x, y in places) for t in range(4)
    ]
    shot = Shot(tmp_path, [view(scene, 3 * t, 0, size) for t in range(4)], mattes)
    fill = shot.pull("fill", 3, quality="draft")
    assert set(fill.source_frame[fill.alpha > 0].tolist()) == {FIRST}


def test_islands_hold_every_active_pixel_and_little_else():
    active = (disc(30, 30, 5, (500, 700)) + disc(699, 480, 9, (500, 700))) > 0
    covered = np.zeros_like(active)
    for island in islands(active, 8):
        covered[island.top : island.bottom, island.left : island.right] = True
    assert covered[cv2.dilate(active.view(np.uint8), np.ones((17, 17), np.uint8)) > 0].all()
    assert covered.mean() < 0.02


def test_markers_on_a_dimming_screen_leave_no_spot(tmp_path):
    size = (540, 960)
    slope = np.linspace(0.7, 1.3, size[1], dtype=np.float32)[:, None]
    screen = np.ones((*size, 3), np.float32) * (0.05, 0.4, 0.08) * slope
    markers = sum(disc(x, y, 5, size) for x in range(60, 700, 120) for y in (70, 200, 330))
    assert Shot(tmp_path, [screen * 0.9**t for t in range(5)], markers).scores().min() > 50


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("matte", [disc(0, 0, 30), 1 - disc(0, 0, 1)], ids=["edge", "nearly all"])
def test_very_short_shots_and_extreme_mattes_are_filled(tmp_path, count, matte):
    clean = Shot(tmp_path, pan(count), matte, paint=np.nan).clean()
    assert len(clean) == count
    assert np.isfinite(clean).all()


def test_a_clean_plate_is_tracked_and_relit_and_wins(tmp_path):
    scene = texture()
    painted_scene = scene * (1 + np.pad(disc(radius=9), ((100, 300), (150, 698)))[..., None])
    shot = Shot(tmp_path, [view(scene, t) * 1.08**t for t in range(8)], disc(radius=20))
    paint = save(tmp_path / "paint.exr", view(painted_scene, 2) * np.float32(1.08**2))
    clean = shot.clean(clean_plates=[(FIRST + 2, paint)])
    for t in (0, 2, 7):
        assert decibels(clean[t], view(painted_scene, t) * 1.08**t, disc(radius=20)) > 38


def test_patches_cover_only_their_alpha_and_cross_fade(tmp_path):
    shot = Shot(tmp_path, pan(13, (0.0, 0.0)), [disc() * (t != 12) for t in range(13)])
    alpha = disc(radius=6)[..., None]
    patches = [
        (FIRST + t, save(tmp_path / f"{t}.exr", np.dstack([alpha * level] * 3 + [alpha])))
        for t, level in ((0, 0.2), (10, 0.8))
    ]
    clean = shot.clean(clean_plates=patches, regrain=False)
    levels = np.array([frame[56, 88, 0] for frame in clean[:11]])
    assert levels[[0, 5, 10]] == pytest.approx([0.2, 0.5, 0.8], abs=0.02)
    assert -1e-3 < np.diff(levels).min() <= np.diff(levels).max() < 0.12
    assert decibels(clean[5], shot.truth[5], disc() - disc(radius=9)) > 38


def test_a_clean_plate_outside_the_shot_or_of_another_size_is_refused(tmp_path):
    shot = Shot(tmp_path, pan(2), disc())
    paint = save(tmp_path / "paint.exr", np.ones((8, 8, 3), np.float32))
    with pytest.raises(NodeError, match="frame 7 is outside the shot, 1001-1002"):
        shot.clean(clean_plates=[(7, paint)])
    with pytest.raises(NodeError, match=r"paint\.exr is 8x8"):
        shot.clean(clean_plates=[(FIRST, paint)])


@pytest.mark.parametrize(
    ("steering", "allowed"),
    [({"source_frames": "1001,1012"}, {1001, 1012}), ({"reach": 2}, {1005, 1006, 1008, 1009})],
)
def test_sources_can_be_restricted(tmp_path, steering, allowed):
    fill = Shot(tmp_path, pan(13), disc()).pull("fill", 6, **steering)
    used = set(fill.source_frame[(fill.alpha > 0) & (fill.unseen < 0.1)].tolist())
    assert used
    assert used <= allowed


def test_source_frames_must_be_frames_of_the_shot(tmp_path):
    shot = Shot(tmp_path, pan(3), disc())
    with pytest.raises(GraphError, match="'first' is not a frame"):
        shot.clean(source_frames="first")
    with pytest.raises(NodeError, match="source frame 5 is outside the shot"):
        shot.pull("fill", 1, source_frames="1-5")


def test_a_surface_decides_which_motion_counts(tmp_path):
    sign, frames = texture(5), pan(11, (-6.0, 0.0))
    band = np.zeros(SIZE, np.float32)
    band[44:69] = 1
    for t, frame in enumerate(frames):
        frame[44:69] = view(sign, 3 * t)[44:69]
    surface = save(tmp_path / "band.exr", band, ["A"])
    assert Shot(tmp_path, frames, disc(radius=7)).scores(surface=surface).min() > 38


def test_named_channels_are_filled_and_others_are_not(tmp_path):
    shot = Shot(tmp_path, pan(), disc())
    layered = [np.dstack([frame, frame * 10]) for frame in shot.frames]
    names = [*"RGB", "diffuse.R", "diffuse.G", "other.Z"]
    shot.plate = save_frames(tmp_path, "plate", layered, names=names)
    shot.clean(channels=["diffuse"])
    planes = planes_of(tmp_path / "out" / "clean.1007.exr")
    assert decibels(planes["diffuse.G"] / 10, shot.truth[6][..., 1], disc()) > 38
    assert (planes["other.Z"] == layered[6][..., 5]).all()


def test_a_data_window_may_change_from_frame_to_frame(tmp_path):
    shot = Shot(tmp_path, pan(), disc())
    for t, frame in enumerate(shot.frames):
        path = tmp_path / f"plate.{FIRST + t}.exr"
        save(path, frame[t:, 2 * t :], corner=(2 * t, t), display=(0, 0, *SIZE[::-1]))
    assert decibels(shot.clean()[6], shot.truth[6][6:, 12:], disc()[6:, 12:]) > 38


def test_a_proxy_render_is_the_fill_at_that_scale(tmp_path):
    shot = Shot(tmp_path, pan(), disc())
    fill = shot.graph().pull("grain", FIRST + 6, scale=0.5)
    image = fill.composite()
    small = cv2.resize(shot.truth[6], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    assert decibels(image.linear(image.data_window), small, disc()[::2, ::2]) > 32


def test_a_seam_is_measured_on_the_sources_that_fill_the_hole():
    hole = disc()
    plate = np.full((3, *SIZE), 0.5, np.float32)
    target = Target(Layout(0, 0, *SIZE[::-1], 1), None, 0.2, plate, hole, hole, 0 * hole)
    near = Source(None, None, plate, 1 - hole, None, 1 - hole)
    far = Source(None, None, plate - 0.2, np.ones_like(hole), None, np.full_like(hole, 0.01))
    blend, _ = blend_sources([near, far], target)
    joined = seamless(blend, plate, target.visible).picture
    assert joined[:, hole > 0].mean() == pytest.approx(0.5, abs=0.06)


def test_one_hot_pixel_beside_a_hole_does_not_light_it(tmp_path):
    frame = pan(1)[0]
    frame[56, 103] = 60000
    assert Shot(tmp_path, [frame], disc()).clean()[0][disc() > 0].max() < 2


@pytest.mark.parametrize("steering", [{"source_frames": "1002-1004"}, {"reach": 1}])
def test_a_key_frame_brings_nothing_from_a_frame_that_is_ruled_out(tmp_path, steering):
    frames, later = pan(4, (0.0, 0.0)), disc(radius=24)
    frames[0][disc(107, 56, 2) > 0] = 5, 0, 0
    clean = Shot(tmp_path, frames, [disc(radius=8), later, later, later]).clean(**steering)
    assert clean[3][later > 0].max() < 1.5


@pytest.mark.parametrize(
    "options", [{"method": "vrn", "cuts": [1003]}, {"cuts": [1003]}, {"reach": 0}]
)
def test_a_frame_with_nothing_to_draw_on_is_refused_and_not_left_black(tmp_path, options):
    mattes = [disc() * 0] * 2 + [np.ones(SIZE, np.float32)] * 2
    with pytest.raises(NodeError, match=r"frame 100[34]: there is nothing to fill from"):
        Shot(tmp_path, pan(4), mattes).clean(**options)


def test_empty_source_frames_allow_all(tmp_path):
    assert Shot(tmp_path, pan(8), disc(radius=6)).scores(source_frames="").min() > 38
