"""Reads YAML as text, lists and mappings, and remembers each entry's line.

YAML's own guesses would turn the shot `0100` into 64 and the layer `no` into false, so a value
stays text until the type of its parameter is known.
"""

import re
from typing import Any

import yaml

from cleanplate.engine.errors import GraphError
from cleanplate.engine.graph.declaration import GraphDeclaration, Place

MOST_BYTES = 1 << 20
MOST_VALUES = 200_000
DEEPEST = 32

_NULLS = ("", "~", "null", "Null", "NULL")
_EXTENSION = re.compile(r"\.[A-Za-z]\w*$")
_CUT_OFF_PATH = re.compile(r"\s*#(?:(?!\s).*\.[A-Za-z]\w*|[0-9]\S*)\s*$")
"""A comment that is more likely the rest of a path, as in `a ####.exr` or `take #2`."""
_NOTHING_MORE = re.compile(r"[ \t]*[#\r\n\0]")
_HINTS = {
    "'\\t'": "indent with spaces, not tabs",
    "escape": "put Windows paths in single quotes",
    "cannot start any token": "put the value in quotes",
    "but got '{'": "inside braces or brackets, put a value with ${...} in quotes",
}


def read_yaml(graph: GraphDeclaration, data: bytes) -> Any:
    """Fills in `graph.lines`."""
    if len(data) > MOST_BYTES:
        raise graph.error((), f"a graph file may have at most {MOST_BYTES} bytes")
    try:
        root = yaml.compose(data, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = ", ".join(filter(None, (error.context, error.problem)))
        problem += next((f"; {hint}" for sign, hint in _HINTS.items() if sign in problem), "")
        if "\N{NO-BREAK SPACE}" in getattr(error.problem_mark, "buffer", ""):
            problem += "; the file has no-break spaces, which YAML reads as letters"
        raise GraphError(f"{graph.file}:{line}: {problem}") from None
    except yaml.YAMLError:
        raise graph.error((), "not a YAML text file; save it as UTF-8") from None
    return None if root is None else _Builder(graph).build(root, ())


class _Loader(yaml.BaseLoader):
    values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.values += 1
        if self.values > MOST_VALUES:
            raise self._refusal(f"a graph may have at most {MOST_VALUES} values")
        return super().compose_node(parent, index)

    def fetch_more_tokens(self) -> None:
        # The scanner is quadratic, and the composer recursive, in the depth of nesting.
        if self.flow_level + len(self.indents) > DEEPEST:
            raise self._refusal(f"values may be nested at most {DEEPEST} deep")
        try:
            super().fetch_more_tokens()
        except ValueError, OverflowError:
            raise self._refusal("found an escape that is no character") from None

    def scan_to_next_token(self) -> None:
        # YAML allows tabs wherever they do not indent, and PyYAML forgets to.
        super().scan_to_next_token()
        while self.peek() == "\t" and not self._is_indentation():
            while self.peek() in " \t":
                self.forward()
            super().scan_to_next_token()

    def _is_indentation(self) -> bool:
        starts_line = self.allow_simple_key and not self.flow_level
        return starts_line and not _NOTHING_MORE.match(self.buffer, self.pointer)

    def _refusal(self, problem: str) -> yaml.MarkedYAMLError:
        return yaml.MarkedYAMLError(problem=problem, problem_mark=self.get_mark())


class _Builder:
    def __init__(self, graph: GraphDeclaration) -> None:
        self.graph = graph
        self.values = self.characters = 0

    def build(self, node: yaml.Node, place: Place, depth: int = 0) -> Any:
        self.values += 1
        self.characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if self.values > MOST_VALUES or self.characters > 16 * MOST_BYTES or depth > DEEPEST:
            raise self.graph.error(place, "the graph is too large once its aliases are expanded")
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node, place)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, place, depth + 1) for item in node.value]
        return self._mapping(node, place, depth + 1)

    def _scalar(self, node: yaml.ScalarNode, place: Place) -> str | None:
        text: str = node.value
        if node.style:
            return text
        mark: Any = node.end_mark
        rest = mark.buffer[mark.pointer : mark.pointer + 1024].partition("\n")[0].rstrip("\0")
        if _CUT_OFF_PATH.match(rest) and not _EXTENSION.search(text):
            whole = (text + rest).strip()
            raise self.graph.error(
                place,
                f"YAML reads a # after a space as a comment; write '{whole}' in quotes, "
                "or put a space after the # of a comment",
            )
        return None if text in _NULLS else text

    def _mapping(self, node: yaml.Node, place: Place, depth: int) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.graph.error(place, "a key must be plain text")
            inner = (*place, key.value)
            self.graph.lines[inner] = key.start_mark.line + 1
            if key.value in entries:
                raise self.graph.error(inner, f"duplicate key '{key.value}'")
            entries[key.value] = self.build(value, inner, depth)
        merged = entries.pop("<<", [])
        inherited: dict[str, Any] = {}
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise self.graph.error((*place, "<<"), "only a mapping can be merged")
            for name, value in defaults.items():
                inherited.setdefault(name, value)
        return inherited | entries
