import numpy as np

from support.shots import Shot, disc, load_frames, pan


def test_the_patch_over_the_plate_is_the_cleaned_frame(tmp_path):
    shot = Shot(tmp_path, pan(3), [disc(), disc(), disc() * 0])
    clean = shot.clean(patch=tmp_path / "patch.####.exr", feather=4)
    patches = load_frames(tmp_path / "patch.####.exr")
    for patch, plate, frame in zip(patches, shot.frames, clean, strict=True):
        assert np.allclose(patch[..., :3] + (1 - patch[..., 3:]) * plate, frame, atol=1e-6)
    assert not patches[0][disc(radius=20) == 0].any()
    assert not patches[2].any()
