"""A JSON Schema of graph files, for editors."""

import inspect
from typing import Any, get_args, get_type_hints

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from cleanplate.engine.contract.node import Node
from cleanplate.engine.graph.file import VERSION
from cleanplate.engine.graph.keyframes import Keys
from cleanplate.plugins.discovery import node_types

Schema = dict[str, Any]

_TEXT = ["string", "number", "boolean"]
"""An editor reads `0100` as a number and `no` as false, where we read text."""
_VARIABLE = {"type": "string", "pattern": r"\$\{[^}]*\}"}


def graph_schema() -> Schema:
    """Covers every installed node type. It is in draft 7, which editors know best."""
    nodes = node_types()
    choices = [{"const": name, "description": _text(node)} for name, node in nodes.items()]
    cases = [
        {
            "if": {"properties": {"type": {"const": name}}, "required": ["type"]},
            "then": {"$ref": f"#/definitions/{name}"},
        }
        for name in nodes
    ]
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Cleanplate graph",
        **_mapping(
            {
                "version": {"enum": [VERSION, str(VERSION)]},
                "variables": {
                    "description": "Values for ${name}. One with no value needs --set.",
                    "type": ["object", "null"],
                    "additionalProperties": {"type": [*_TEXT, "null"]},
                },
                "nodes": {
                    "type": "object",
                    "propertyNames": {"pattern": r"^[^.]+$"},
                    "additionalProperties": {
                        "type": "object",
                        "properties": {"type": {"anyOf": choices}},
                        "required": ["type"],
                        "allOf": cases,
                    },
                },
            },
            ["version", "nodes"],
        ),
        "definitions": {name: _node(name, node) for name, node in nodes.items()},
    }


def _mapping(properties: Schema, required: list[str]) -> Schema:
    closed = {"type": "object", "properties": properties, "additionalProperties": False}
    return closed | {"required": required} if required else closed


def _text(node: type[Node]) -> str:
    return inspect.cleandoc(node.__doc__ or "")


def _node(name: str, node: type[Node]) -> Schema:
    own = node.model_json_schema(
        ref_template=f"#/definitions/{name}/$defs/{{model}}", schema_generator=_AsWritten
    )
    inputs = {
        port: {
            "description": f"{wanted.description} Takes {wanted.type.name}.",
            "type": [*_TEXT, "array"],
            "items": {"type": _TEXT},
            **({} if wanted.repeated else {"maxItems": 1}),
        }
        for port, wanted in node.inputs.items()
    }
    needed = [port for port, wanted in node.inputs.items() if not wanted.optional]
    parameters = {parameter: _keyable(entry) for parameter, entry in own["properties"].items()}
    entry = _mapping(
        {"type": {"const": name}, "inputs": _mapping(inputs, needed), **parameters},
        ["inputs"] * bool(needed) + own.get("required", []),
    )
    return {"description": _text(node), **entry, "$defs": own.get("$defs", {})}


def _keyable(entry: Schema) -> Schema:
    if not _is_numeric(entry):
        return entry
    notes: Schema = {note: entry.pop(note) for note in ("description", "default") if note in entry}
    interpolations = list(get_args(get_type_hints(Keys)["interpolation"]))
    keys = {
        "keys": {"type": "object", "minProperties": 1, "additionalProperties": entry},
        "interpolation": {"enum": interpolations},
    }
    return {**notes, "anyOf": [entry, _mapping(keys, ["keys"])]}


def _is_numeric(entry: Any) -> bool:
    """Whether it takes a number, or a list of them."""
    if isinstance(entry, list):
        return any(map(_is_numeric, entry))
    inner = [entry[word] for word in ("anyOf", "items") if word in entry]
    return entry.get("type") in ("number", "integer") or _is_numeric(inner)


class _AsWritten(GenerateJsonSchema):
    """Values as a graph file may spell them: a variable can stand for any of them."""

    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        made = super().generate_inner(schema)
        if schema["type"] in ("int", "float", "bool", "literal", "enum"):
            return {"anyOf": [made, _VARIABLE]}
        if made.get("type") == "string":
            return made | {"type": _TEXT}
        if "prefixItems" in made:  # Draft 7 has another word for it.
            made["items"] = made.pop("prefixItems")
        return made

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False
