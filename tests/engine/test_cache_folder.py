import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from cleanplate.api import cache_folder
from cleanplate.engine.cache.digest import digest
from cleanplate.engine.cache.disk import DiskCache

from support.toys import Analyse, Count, chain

ENTRY = {"values": np.zeros(16000, np.uint8)}
"""Four blocks, with its header."""
SIZE = 16384
KILLED_WHILE_WRITING = """
import os, pathlib, sys
from cleanplate.engine.cache.disk import DiskCache
pathlib.Path.replace = lambda *paths: os._exit(9)
DiskCache(pathlib.Path(sys.argv[1])).write(sys.argv[2], {})
"""


def used(folder):
    return sum(entry.size for entry in cache_folder(folder).entries())


def test_the_entries_used_longest_ago_go_first(tmp_path):
    cache_folder(tmp_path).set_limit(10 * SIZE)
    cache = DiskCache(tmp_path)
    for age in range(10):
        cache.write(digest(age), ENTRY)
        os.utime(cache_folder(tmp_path).place(digest(age), ".safetensors"), (0, 1000 - age))
    assert cache.read(digest(9))
    DiskCache(tmp_path).write(digest("new"), ENTRY)
    assert [age for age in range(10) if digest(age) not in cache] == [7, 8]


def test_writers_that_know_nothing_of_each_other_keep_to_the_limit(tmp_path):
    cache_folder(tmp_path).set_limit(20 * SIZE)

    def work(writer):
        for number in range(60):
            cache, key = DiskCache(tmp_path), digest(number, writer % 2)
            cache.write(key, ENTRY)
            assert (found := cache.read(key)) is None or found["values"].shape == (16000,)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert 0 < used(tmp_path) <= (20 + 4) * SIZE


def test_a_killed_writer_leaves_no_entry_and_its_remains_are_cleared(tmp_path):
    key = digest("entry")
    subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, tmp_path, key])
    assert used(tmp_path)
    assert key not in DiskCache(tmp_path)
    DiskCache(tmp_path).write(key, ENTRY)
    cache_folder(tmp_path).set_limit(SIZE)
    assert used(tmp_path) == SIZE
    assert key in DiskCache(tmp_path)


def test_a_read_only_cache_warns_once(tmp_path, caplog, monkeypatch):
    for shelf in range(256):
        (tmp_path / f"{shelf:02x}").mkdir()
    monkeypatch.setattr("os.access", lambda *_: False)
    assert chain(Count(), Analyse(show="running")).pull("end", 10, cache=tmp_path) == 385
    assert caplog.text.count("cannot write to the cache") == 1


def test_a_render_that_outgrows_the_cache_warns_and_is_right(tmp_path, caplog):
    cache_folder(tmp_path).set_limit(0)
    graph = chain(Count(), Analyse(show="running"))
    assert graph.pull("end", 10, cache=tmp_path, memory=0) == 385
    assert "outgrows the cache" in caplog.text
    assert used(tmp_path) == 0


def test_a_full_cache_disk_costs_only_time(tmp_path, caplog):
    resource = pytest.importorskip("resource")
    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (40, unlimited[1]))
    try:
        total = chain(Count(), Analyse(show="total")).pull("end", cache=tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
    assert (total, used(tmp_path)) == (385, 0)
    assert caplog.text.count("cannot write to the cache") == 1


def test_the_command_shows_limits_and_clears_and_deletes_nothing_else(cleanplate, tmp_path):
    for number in range(3):
        DiskCache(tmp_path).write(digest(number), ENTRY)
    theirs = [tmp_path / name for name in ("plate.exr", "01/plate.exr", "01/model.safetensors")]
    (tmp_path / "01").mkdir(exist_ok=True)
    for path in theirs:
        path.write_text("precious")

    def cache(*words):
        return cleanplate("cache", *words, "--cache", tmp_path)[1].splitlines()[1:]

    assert cache("info") == ["entries: 3", "size: 48K", "limit: 20G"]
    assert cache("limit", "40K") == ["entries: 2", "size: 32K", "limit: 40K"]
    assert cache("clear") == ["entries: 0", "size: 0K", "limit: 40K"]
    assert all(path.exists() for path in theirs)
    assert cleanplate("cache", "clear", "--cache", tmp_path / "none")[0] == 0
    assert not (tmp_path / "none").exists()
