import os

import pytest
from hypothesis import settings

# Tests share the cores, and idle threads that spin would take them.
os.environ.update(OMP_WAIT_POLICY="PASSIVE", OPENBLAS_NUM_THREADS="1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_environment(tmp_path_factory, monkeypatch):
    """Every test starts with an empty disk cache and the built-in colour config."""
    monkeypatch.setenv("CLEANPLATE_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("OCIO", raising=False)
    monkeypatch.delenv("CLEANPLATE_DEBUG", raising=False)


@pytest.fixture
def cleanplate(capsys):
    """Runs the command line in this process, and gives its exit code, output and errors."""
    from cleanplate.cli.main import main

    def run(*words):
        with pytest.raises(SystemExit) as stopped:
            main([str(word) for word in words])
        return stopped.value.code or 0, *capsys.readouterr()

    return run
