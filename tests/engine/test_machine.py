import os

import numpy as np
import pytest

from cleanplate.api import Region
from cleanplate.engine.schedule import machine, session
from cleanplate.nodes.reader import Reader

from support.files import reading, save


@pytest.fixture
def limit(tmp_path, monkeypatch):
    """Makes up a machine of eight cores, with these files about its control groups."""
    monkeypatch.setattr(machine, "ROOT", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(8), raising=False)

    def write(groups, files):
        files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
        for name, text in {"proc/self/cgroup": groups, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return write


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, 8),
        ("0::/farm/job/task", {"farm/job/cpu.max": "300 100", "farm/cpu.max": "500 100"}, 3),
        ("0::/farm/job", {"farm/other/cpu.max": "100 100"}, 8),
        ("2:cpu:/docker/a", {"cpu/cpu.cfs_quota_us": 100, "cpu/cpu.cfs_period_us": 100}, 1),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100}, 8),
        (
            "3:memory:/b\n2:cpu,cpuacct:/a",
            {"cpu,cpuacct/a/cpu.cfs_quota_us": 400, "cpu,cpuacct/a/cpu.cfs_period_us": 100},
            4,
        ),
    ],
)
def test_cores_follow_every_group_that_the_process_is_in(limit, groups, files, cores):
    limit(groups, files)
    assert machine.usable_cores() == cores


@pytest.mark.parametrize(
    ("groups", "file"),
    [
        ("0::/", "memory.max"),
        ("0::/farm/job", "farm/memory.max"),
        ("4:memory:/farm/job", "memory/farm/job/memory.limit_in_bytes"),
    ],
)
def test_the_memory_cache_fits_a_groups_limit(limit, groups, file):
    limit(groups, {file: "max"})
    assert machine.default_memory() == 768 << 20
    limit(groups, {file: 800 << 20})
    assert machine.default_memory() == 200 << 20


@pytest.mark.parametrize(("side", "threads"), [(64, 4), (3000, 2), (9000, 1)])
def test_threads_fit_the_memory_that_frames_need(
    limit, tmp_path, monkeypatch, caplog, side, threads
):
    limit("0::/", {"memory.max": 3 << 30})
    path = save(tmp_path / "a.exr", np.zeros((2, 2), np.float16))
    graph, pools = reading(path), []
    whole = Region(0, 0, side, side)
    monkeypatch.setattr(Reader, "region_of_definition", lambda *_: whole)
    monkeypatch.setattr(session, "Workers", lambda workspace, count: pools.append(count))
    graph.open()
    assert pools == [threads]
    assert ("the system may kill it" in caplog.text) == (threads == 1)
