"""Descriptions of node types, made from their declarations."""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import Input
from cleanplate.plugins.discovery import node_types

_BOUNDS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}
_WORDS = {"string": "text", "boolean": "true or false", "object": "mapping"}


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class NodeDescription:
    name: str
    text: str
    tables: Sequence[Table]

    @property
    def summary(self) -> str:
        return self.text.partition("\n")[0]


def describe_node(name: str) -> NodeDescription:
    node = node_types().find(name)
    inputs = [(port, _takes(wanted), wanted.description) for port, wanted in node.inputs.items()]
    tables = [
        Table(("Input", "Takes", "Description"), inputs),
        Table(("Output", "Gives"), [(port, given.name) for port, given in node.outputs.items()]),
        Table(("Parameter", "Type", "Default", "Description"), _parameters(node)),
    ]
    text = inspect.cleandoc(node.__doc__ or "")
    return NodeDescription(name, text, [table for table in tables if table.rows])


def reference_page(names: Iterable[str]) -> str:
    lines = ["# Nodes", "", "Made by `cleanplate nodes --markdown > docs/nodes.md`."]
    for node in map(describe_node, names):
        lines += ["", f"## {node.name}", "", node.text]
        for table in node.tables:
            lines += ["", _row(table.headings), _row(["---"] * len(table.headings))]
            lines += [_row([f"`{name}`", *cells]) for name, *cells in table.rows]
    return "\n".join(lines) + "\n"


def _row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _takes(wanted: Input) -> str:
    takes = " or ".join(wanted.type.takes)
    return takes + ", one or more" * wanted.repeated + ", optional" * wanted.optional


def _parameters(node: type[Node]) -> list[Sequence[str]]:
    schema = node.model_json_schema()
    rows: list[Sequence[str]] = []
    for name, field in node.model_fields.items():
        entry = schema["properties"][name]
        default = "required" if field.is_required() else _spelled(entry.get("default"))
        description = " ".join((field.description or "").split())
        rows.append((name, _kind(entry, schema), default, description))
    return rows


def _spelled(value: Any) -> str:
    text = yaml.safe_dump([value], default_flow_style=True).strip()[1:-1]
    return "" if value is None else text


def _kind(entry: dict[str, Any], schema: dict[str, Any]) -> str:
    if "$ref" in entry:
        return _kind(schema["$defs"][entry["$ref"].rpartition("/")[2]], schema)
    if "anyOf" in entry:
        return " or ".join(
            _kind(one, schema) for one in entry["anyOf"] if one.get("type") != "null"
        )
    if "enum" in entry or "const" in entry:
        return ", ".join(map(str, entry.get("enum") or [entry["const"]]))
    if "prefixItems" in entry:
        return f"[{', '.join(_kind(item, schema) for item in entry['prefixItems'])}]"
    if entry.get("type") == "array":
        return f"list of {_kind(entry.get('items', {}), schema)}"
    kind = entry.get("format") or entry.get("type", "anything")
    bounds = [f"{words} {entry[bound]:g}" for bound, words in _BOUNDS.items() if bound in entry]
    return ", ".join([_WORDS.get(kind, kind), *bounds])
