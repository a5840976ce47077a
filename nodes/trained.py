"""Finds and loads the weights that a node runs on."""

from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

from cleanplate.engine.errors import CleanplateError
from cleanplate.networks.catalogue import shipped

_loading = Lock()


def weights_file(model: str, chosen: Path | None) -> Path:
    return chosen or shipped(model)


def stamp(path: Path) -> tuple[int, int]:
    """Changes when the file does."""
    if not path.is_file():
        raise CleanplateError(f"there is no weights file {path}")
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def trained(model: str, chosen: Path | None) -> Any:
    """The network, shared by all threads."""
    path = weights_file(model, chosen)
    with _loading:
        return _load(path, model, stamp(path))


@lru_cache(maxsize=2)
def without_non_local(inpainter: Any) -> Any:
    """Made once, because a GPU's runner knows a model by its identity."""
    return inpainter.without_non_local()


@lru_cache(maxsize=8)
def _load(path: Path, model: str, stamp: tuple[int, int]) -> Any:
    from cleanplate.networks import weights

    try:
        return weights.load(path, model)
    except weights.WeightsError as error:
        raise CleanplateError(str(error)) from error
