"""Cache keys."""

import hashlib
import json
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel
from pydantic_core import to_jsonable_python


def digest(*parts: object) -> str:
    text = json.dumps(parts, default=_plain)
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def model_digest(model: BaseModel, *parts: object) -> str:
    """Covers the class and every field of a node or a pass."""
    fields = dict(iter(model))  # `dict` would take a model with a field `keys` for a mapping.
    return digest(type(model).__module__, type(model).__qualname__, fields, *parts)


def file_stamp(path: Path) -> tuple[str, int, int] | None:
    """A missing file has a key too: whoever reads it reports it."""
    try:
        status = path.stat()
    except OSError:
        return None
    return str(path), status.st_size, status.st_mtime_ns


def content_digest(path: Path) -> str | None:
    """The same for every copy of a file. It is read once for as long as it is unchanged."""
    return _read_digest(stamp) if path.is_file() and (stamp := file_stamp(path)) else None


@lru_cache(maxsize=64)
def _read_digest(stamp: tuple[str, int, int]) -> str:
    with open(stamp[0], "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _plain(value: Any) -> object:
    if isinstance(value, BaseModel):
        return model_digest(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, range):
        return value.start, value.stop, value.step
    if isinstance(value, set | frozenset):
        return sorted(map(digest, value))
    if isinstance(value, Path):
        return os.fspath(value)
    return to_jsonable_python(value, fallback=_plain)
