import ctypes

import pytest

from cleanplate.api import CleanplateError, Graph
from cleanplate.api.doctor.trial import Trial


@pytest.fixture
def no_driver(monkeypatch):
    """Hides the driver, so that these hold on a machine with a GPU too."""
    load = ctypes.CDLL
    monkeypatch.setattr(
        ctypes, "CDLL", lambda name, *a, **k: load(str(name).replace("cuda", "none"), *a, **k)
    )


def test_with_no_gpu_the_doctor_says_so_and_succeeds(cleanplate, no_driver):
    code, out, _ = cleanplate("doctor")
    assert code == 0 and "FAILED" not in out
    for expected in ("numba", "built in, with", "Propagate", "there is no NVIDIA driver"):
        assert expected in out


def test_the_doctor_fails_on_a_broken_colour_config(cleanplate, no_driver, tmp_path, monkeypatch):
    (tmp_path / "bad.ocio").write_text("nonsense")
    monkeypatch.setenv("OCIO", str(tmp_path / "bad.ocio"))
    code, out, _ = cleanplate("doctor")
    assert code == 1 and "FAILED: cannot load the colour config" in out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"device": "cuda"}, "cannot use device cuda: there is no NVIDIA driver"),
        ({"device": "cuda:1"}, "cannot use device cuda:1"),
        ({"runtime": "tensorrt"}, "needs a GPU"),
        ({"device": "gpu"}, "auto, cpu, cuda or cuda:N, not 'gpu'"),
        ({"video_memory": 1000}, "at least 64M"),
    ],
)
def test_a_device_that_is_not_there_is_an_error(no_driver, options, cause):
    with pytest.raises(CleanplateError, match=cause):
        Graph().open(**options)


def test_auto_says_what_it_chose(no_driver, caplog):
    with caplog.at_level("INFO"):
        Trial.generate(frames=1).remove()
    assert "device: cpu, as there is no NVIDIA driver" in caplog.messages
