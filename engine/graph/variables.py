"""`${name}` in a graph's text. `$${` is a literal `${`, and any other `$`, as in `$F4`, is text."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from cleanplate.engine.errors import GraphError
from cleanplate.engine.graph.names import nearest

MOST_CHARACTERS = 32_768
_REFERENCE = re.compile(r"(?<!\$)\$(\$*)\{([^{}$]*)(\}?)")


def expand(value: Any, variables: Mapping[str, str | None]) -> Any:
    length = 0

    def replace(match: re.Match[str]) -> str:
        escape, name, closing = match.groups()
        if escape:
            return match[0][1:]
        if not closing:
            raise GraphError(f"'{match[0]}' has no closing brace; write $${{ for a literal ${{")
        if (text := variables.get(name)) is None:
            if name not in variables and (near := nearest(name, variables)):
                raise GraphError(f"variable '{name}' is not set; did you mean '{near}'?")
            raise GraphError(f"variable '{name}' is not set; give it with --set {name}=VALUE")
        nonlocal length
        length += len(text)
        if length > MOST_CHARACTERS:
            raise GraphError(f"variables expand to more than {MOST_CHARACTERS} characters")
        return text

    return _map_text(value, lambda text: _REFERENCE.sub(replace, text))


def mentioned(value: Any) -> list[str]:
    """The variables that `expand` would look up."""

    def record(text: str) -> str:
        names.extend(name for escape, name, _ in _REFERENCE.findall(text) if not escape)
        return text

    names: list[str] = []
    _map_text(value, record)
    return names


def literal(value: Any) -> Any:
    """Escapes text, so that `expand` gives it back unchanged."""
    return _map_text(value, lambda text: text.replace("${", "$${"))


def _map_text(value: Any, change: Callable[[str], str]) -> Any:
    if type(value) is str:
        return change(value)
    if type(value) in (list, tuple):
        return type(value)(_map_text(item, change) for item in value)
    if type(value) is dict:
        return {key: _map_text(item, change) for key, item in value.items()}
    return value
