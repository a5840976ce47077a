"""These tests need no OpenImageIO, network or footage, so that they run on a bare GPU machine."""

import pytest

from cleanplate.api.doctor.trial import Trial
from cleanplate.engine.devices.choice import NoDevice, count_gpus

from support.stand_in import StandIn


@pytest.fixture
def cuda():
    try:
        count_gpus()
    except NoDevice as lack:
        pytest.skip(f"no GPU: {lack}")
    return {"device": "cuda"}


@pytest.fixture(params=["stand-in", "cuda"])
def gpu(request, monkeypatch):
    """Options for a render on a real GPU, or on a stand-in that only keeps arrays apart."""
    if request.param == "cuda":
        return request.getfixturevalue("cuda")
    StandIn(monkeypatch)
    return {"device": "cuda", "threads": 1}


@pytest.fixture(scope="session")
def trial():
    return Trial.generate()
