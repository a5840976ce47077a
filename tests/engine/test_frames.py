import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cleanplate.api import GraphError, describe_frames
from cleanplate.engine.schedule.frames import clip, parse_frames
from cleanplate.engine.schedule.settings import Settings

numbers = st.integers(-30, 30)
ranges = st.builds(range, numbers, numbers, st.integers(-6, 6).filter(bool))


@settings(max_examples=400)
@given(ranges | st.lists(numbers), ranges)
def test_clipping_is_intersection(frames, allowed):
    clipped = clip(frames, allowed)
    assert set(clipped) == set(frames) & set(allowed)
    assert not isinstance(clipped, range) or clipped.step > 0


@given(st.sets(numbers, min_size=1))
def test_described_frames_parse_back(frames):
    assert parse_frames(describe_frames(frames)) == sorted(frames)


@pytest.mark.parametrize(
    ("text", "frames"),
    [
        ("1001-1006x2", [1001, 1003, 1005]),
        ("0098 - 0100, 7", [7, 98, 99, 100]),
        ("-3--1", [-3, -2, -1]),
        ("6-1x2", [2, 4, 6]),
        ("1-7:3", [1, 4, 7]),
    ],
)
def test_frame_ranges(text, frames):
    assert parse_frames(text) == frames


@pytest.mark.parametrize("text", ["", "1-", "1 2", "1-5x0", "1.5", "a", "1-999999999999"])
def test_bad_frame_ranges_are_refused(text):
    with pytest.raises(GraphError):
        parse_frames(text)


@pytest.mark.parametrize(
    "options", [{"threads": 0}, {"memory": -1}, {"scale": 0}, {"scale": float("nan")}]
)
def test_bad_settings_are_refused(options):
    with pytest.raises(GraphError, match=next(iter(options))):
        Settings(**options)
