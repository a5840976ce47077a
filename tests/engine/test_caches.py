import platform
from dataclasses import dataclass

import numpy as np
import pytest

from cleanplate.engine.cache import heap
from cleanplate.engine.cache.digest import digest
from cleanplate.engine.cache.disk import DiskCache, as_stored
from cleanplate.engine.cache.memory import ENTRY_BYTES, MemoryCache

MEGABYTE = 1 << 20


def block():
    return np.zeros(MEGABYTE, np.uint8)


def test_the_least_recently_used_value_is_evicted():
    cache = MemoryCache(int(2.5 * MEGABYTE))
    for key in "abac":
        cache.get(key, block)
    assert [key in cache for key in "abc"] == [True, False, True]
    assert cache.used == 2 * (MEGABYTE + ENTRY_BYTES)


def test_a_value_larger_than_the_budget_is_returned_but_not_kept():
    cache = MemoryCache(1000)
    assert cache.get("a", block).size == MEGABYTE
    assert cache.used == 0


def test_shared_arrays_are_counted_once_for_as_long_as_any_view_is_kept():
    @dataclass
    class Record:
        parts: dict

    cache, shared = MemoryCache(int(2.5 * MEGABYTE)), block()
    cache.get("whole", lambda: shared)
    cache.get("views", lambda: Record({"a": (shared[:5], [shared[9:][::2]])}))
    assert cache.used == MEGABYTE + 2 * ENTRY_BYTES
    cache.get("b", block)
    cache.get("c", block)
    assert "views" not in cache
    assert cache.used == 2 * (MEGABYTE + ENTRY_BYTES)


def test_nbytes_speaks_for_a_value():
    @dataclass
    class Lazy:
        borrowed: np.ndarray
        nbytes: int = 10

    cache = MemoryCache(10 * MEGABYTE)
    cache.get("a", Lazy, block())
    assert cache.used == 10 + ENTRY_BYTES


def test_a_failure_is_not_cached():
    cache = MemoryCache(MEGABYTE)
    with pytest.raises(ZeroDivisionError):
        cache.get("a", lambda: 1 / 0)
    assert cache.get("a", lambda: 5) == 5


def test_awkward_arrays_survive_the_disk(tmp_path):
    arrays = {
        "scalar": np.asarray(True),
        "empty": np.zeros((0, 3), np.float16),
        "strided": np.arange(24, dtype=np.int64).reshape(4, 6).T[::2],
        "not finite": np.array([np.nan, -np.inf], np.float32),
    }
    cache = DiskCache(tmp_path)
    cache.write("abcd", as_stored(arrays))
    stored = cache.read("abcd")
    assert list(stored) == sorted(arrays)
    for name, array in arrays.items():
        np.testing.assert_array_equal(stored[name], array, strict=True)
        assert stored[name].flags.writeable


def test_any_damaged_byte_is_noticed_or_harmless(tmp_path):
    cache = DiskCache(tmp_path)
    cache.write("abcd", {"a": np.arange(4, dtype=np.float32)})
    (entry,) = tmp_path.rglob("*.safetensors")
    data = entry.read_bytes()
    for at in range(len(data)):
        for bit in (1, 4, 128):
            entry.write_bytes(data[:at] + bytes([data[at] ^ bit]) + data[at + 1 :])
            stored = cache.read("abcd")
            assert stored is None or stored["a"].tolist() == [0, 1, 2, 3]


def test_a_key_tells_arrays_apart():
    zeros = np.zeros(4, np.float32)
    arrays = zeros, zeros.reshape(2, 2), zeros.view(np.int32), zeros + 1
    assert len({digest(array) for array in (*arrays, zeros.copy())}) == 4


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's heap is trimmed")
def test_what_is_evicted_from_between_kept_values_goes_back_to_the_system():
    cache, kept = MemoryCache(100 << 20), []
    for key in range(1000):
        cache.get(key, np.ones, 100_000, np.uint8)
        kept.append(np.ones(4000, np.uint8))
    before = heap._resident()
    # Never written, so it displaces the others and takes no pages of its own.
    cache.get("large", np.empty, 99 << 20, np.uint8)
    assert before - heap._resident() > 50 << 20
