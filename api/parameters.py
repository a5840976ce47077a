"""What the builders of graphs share."""

from pathlib import Path
from typing import Any, Literal

from cleanplate.engine.graph.variables import literal

File = Path | str
Missing = Literal["error", "hold", "black"]


def given(**parameters: Any) -> dict[str, Any]:
    """Those that are not None, with their text kept as text."""
    return {name: literal(value) for name, value in parameters.items() if value is not None}
