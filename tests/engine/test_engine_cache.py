import subprocess
import sys

import pytest

from cleanplate.engine.cache.folder import CacheFolder
from cleanplate.engine.inference.tensorrt.cache import EngineCache

KEY = "0123456789abcdef" * 2
TASK = f"""
import os, sys, time
from pathlib import Path
from cleanplate.engine.inference.tensorrt.cache import EngineCache

def build():
    if sys.argv[2] == "dies":
        os._exit(3)
    Path(sys.argv[1], f"built by {{os.getpid()}}").touch()
    time.sleep(0.3)
    return os.urandom(1 << 20)

print(flush=True)
sys.stdin.read()
print(EngineCache(Path(sys.argv[1])).get("{KEY}", build)[-16:].hex())
"""


def together(folder, *fates):
    command, pipe = [sys.executable, "-c", TASK, folder], subprocess.PIPE
    tasks = [subprocess.Popen([*command, fate], stdin=pipe, stdout=pipe) for fate in fates]
    for task in tasks:
        task.stdout.readline()
    for task in tasks:
        task.stdin.close()
    results = []
    for task in tasks:
        with task:
            results.append((task.stdout.read(), task.wait()))
    return results


def test_of_many_tasks_one_builds_and_all_get_its_engine_even_after_a_builder_died(tmp_path):
    assert together(tmp_path, "dies") == [(b"", 3)]
    ((engine, code),) = set(together(tmp_path, "lives", "lives", "lives"))
    assert (len(engine.strip()), code) == (32, 0)
    assert len(list(tmp_path.glob("built by *"))) == 1


@pytest.mark.parametrize("damage", [lambda data: data[:-5], lambda data: data[:-5] + b"wrong"])
def test_a_damaged_engine_is_built_again(tmp_path, damage):
    cache = EngineCache(tmp_path)
    assert cache.get(KEY, lambda: b"first engine") == b"first engine"
    assert cache.get(KEY, lambda: b"second engine") == b"first engine"
    (entry,) = tmp_path.rglob("*.safetensors")
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.get(KEY, lambda: b"third engine") == b"third engine"
    assert cache.read(KEY) == b"third engine"


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, caplog):
    (tmp_path / "a file").touch()
    assert EngineCache(tmp_path / "a file").get(KEY, lambda: b"engine") == b"engine"
    assert "not cached" in caplog.text


def test_clearing_the_disk_cache_takes_engines_too(tmp_path):
    EngineCache(tmp_path).get(KEY, lambda: b"first engine")
    CacheFolder(tmp_path).clear()
    assert EngineCache(tmp_path).get(KEY, lambda: b"second engine") == b"second engine"
