from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cleanplate.engine.media.sequence import FilePattern


@given(
    head=st.text("ab1._- é[]()+", max_size=8),
    padding=st.integers(1, 9),
    spelling=st.integers(0, 3),
    frame=st.integers(-99_999, 9_999_999),
)
def test_all_spellings_agree_with_printf(head, padding, spelling, frame):
    mark = ["#" * padding, "@" * padding, f"%0{padding}d", f"$F{padding}"][spelling]
    pattern = FilePattern.of(Path("v#", f"{head}{mark}.exr"))
    assert pattern.path(frame) == Path("v#", head + f"%0{padding}d" % frame + ".exr")


@pytest.mark.parametrize(
    "name", ["logo@2x.png", "take#3.png", "50%done.png", "$Final.png", "a.1.exr"]
)
def test_marks_inside_words_are_text(name):
    assert FilePattern.of(Path(name)) is None


def test_only_the_patterns_own_files_count(tmp_path):
    for number in ["0001", "12345", "-002", "-0003", "7", "00008", "0009.old", "x"]:
        (tmp_path / f"take#3.{number}.exr").touch()
    assert FilePattern.of(tmp_path / "take#3.####.exr").frames() == [-3, -2, 1, 12345]
