"""How a value is kept in the disk cache: as named arrays, so that loading it runs no code."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Serialiser[T]:
    """Raise `version` whenever the arrays change meaning: it is part of the cache key."""

    version: int
    dump: Callable[[T], Arrays]
    load: Callable[[Arrays], T]


def record_serialiser[T](record: type[T], version: int = 1) -> Serialiser[T]:
    """For a dataclass whose fields are arrays, numbers or booleans."""
    names = [field.name for field in fields(record)]  # type: ignore[arg-type]
    return Serialiser(
        version,
        dump=lambda value: {name: np.asarray(getattr(value, name)) for name in names},
        load=lambda arrays: record(
            **{name: array if array.ndim else array.item() for name, array in arrays.items()}
        ),
    )
