"""Turns a node's declared parameters into the node, on any frame."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any, Literal, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from cleanplate.engine.contract.node import Node
from cleanplate.engine.errors import CleanplateError, GraphError
from cleanplate.engine.graph.declaration import GraphDeclaration
from cleanplate.engine.graph.keyframes import Keys
from cleanplate.engine.graph.names import unknown
from cleanplate.engine.graph.variables import expand

_ESCAPED = re.compile(r"[\0-\x1f\x85\xa0\u2028\u2029]")
"""What the backslashes of a Windows path become in double quotes."""
_BARE_VARIABLE = re.compile(r"(?<![^/\\])\$(?!F\d?\b)([A-Za-z_][A-Za-z0-9_]*)")


@dataclass(frozen=True)
class Parameters:
    node: Node
    """With each animated parameter at its first key."""
    animated: Mapping[str, Keys]

    def at(self, frame: int) -> Node:
        if not self.animated:
            return self.node
        # A copy shares whatever `begin_sequence` put in the node's private attributes.
        values = {name: keys.at(frame) for name, keys in self.animated.items()}
        return self.node.model_copy(update=values)


def is_path(kind: type[Node], parameter: str) -> bool:
    field = kind.model_fields.get(parameter)
    return field is not None and Path in _annotations(field.annotation)


def bind_parameters(
    graph: GraphDeclaration, name: str, variables: Mapping[str, str | None]
) -> Parameters:
    kind = graph.nodes[name].type
    values: dict[str, Any] = {}
    animated: dict[str, Keys] = {}

    def refuse(parameter: str, message: str) -> GraphError:
        return graph.error(("nodes", name, parameter), message)

    def build(**changes: Any) -> Node:
        try:
            return kind.model_validate(values | changes)
        except ValidationError as error:
            raise refuse(*_explain(error)) from None
        except CleanplateError as error:
            raise refuse("", str(error)) from None

    for parameter, declared in graph.nodes[name].parameters.items():
        if parameter not in kind.model_fields:
            raise refuse(parameter, unknown("parameter", parameter, kind.model_fields))
        try:
            if keys := _keys(declared, variables):
                animated[parameter] = keys
                values[parameter] = keys.keys[min(keys.keys)]
            else:
                values[parameter] = _value(kind, parameter, expand(declared, variables), graph)
        except GraphError as error:
            raise refuse(parameter, f"{parameter}: {error}") from None

    node = build()
    for parameter, keys in animated.items():
        # No interpolation overshoots, so values between valid keys are within bounds too.
        typed = {f: getattr(build(**{parameter: v}), parameter) for f, v in keys.keys.items()}
        shapes = {_numeric_shape(value) for value in typed.values()}
        if None in shapes:
            raise refuse(parameter, f"{parameter}: only numbers take key frames")
        if len(shapes) > 1:
            raise refuse(parameter, f"{parameter}: every key frame needs equally many numbers")
        animated[parameter] = replace(keys, keys=typed)
    return Parameters(node, animated)


def _keys(declared: Any, variables: Mapping[str, str | None]) -> Keys | None:
    if isinstance(declared, Keys):
        declared = {"keys": dict(declared.keys), "interpolation": declared.interpolation}
    if not (isinstance(declared, dict) and "keys" in declared):
        return None
    if extra := declared.keys() - {"keys", "interpolation"}:
        raise GraphError(unknown("entry", min(extra), ("keys", "interpolation")))
    try:
        keys = TypeAdapter(Keys).validate_python(expand(declared, variables))
    except ValidationError as error:
        raise GraphError(_explain(error)[1]) from None
    if len(keys.keys) != len(declared["keys"]):
        raise GraphError("two keys are on one frame")
    if not keys.keys:
        raise GraphError("there are no keys")
    return keys


def _value(kind: type[Node], parameter: str, value: Any, graph: GraphDeclaration) -> Any:
    if is_path(kind, parameter):
        return _absolute(value, graph)
    if isinstance(value, str):
        # Graph files hold only text, and pydantic does not parse text for a choice of numbers.
        for annotation in _annotations(kind.model_fields[parameter].annotation):
            if get_origin(annotation) is Literal:
                value = {str(choice): choice for choice in get_args(annotation)}.get(value, value)
    return value


def _absolute(value: Any, graph: GraphDeclaration) -> Any:
    if isinstance(value, list | tuple):
        return [_absolute(item, graph) for item in value]
    if isinstance(value, str):
        if not value or _ESCAPED.search(value):
            raise GraphError(f"{value!r} is not a path; put Windows paths in single quotes")
        if os.name != "nt" and PureWindowsPath(value).drive and not value.startswith("/"):
            raise GraphError(f"'{value}' is a Windows path, which this machine cannot reach")
        for name in _BARE_VARIABLE.findall(value):
            if name in graph.variables:
                raise GraphError(f"${name} is not replaced; write ${{{name}}}")
            if name in os.environ or value.replace("\\", "/").startswith(f"${name}/"):
                raise GraphError(
                    f"${name} is not read from the environment; "
                    f"write ${{{name}}}, and give it with --set {name}=${name}"
                )
        value = Path(value.replace("\\", "/"))
    return graph.folder / os.path.expanduser(value) if isinstance(value, Path) else value


def _annotations(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from _annotations(argument)


def _numeric_shape(value: Any) -> tuple[int, ...] | None:
    listed = isinstance(value, tuple | list)
    if all(type(item) in (int, float) for item in (value if listed else [value])):
        return (len(value),) if listed else ()
    return None


def _explain(error: ValidationError) -> tuple[str, str]:
    """The parameter at fault, if it is one alone, and a message."""
    first = error.errors()[0]
    parameter = str(first["loc"][0]) if first["loc"] else ""
    if first["type"] == "missing" and len(first["loc"]) == 1:
        return parameter, f"parameter '{parameter}' is required"
    if first["input"] is None:
        reason = "has no value"
    elif first["type"] == "path_type":
        reason = f"should be a path, not {first['input']!r}"
    elif first["type"] == "value_error":
        reason = str(first["ctx"]["error"])
    elif first["type"] in ("list_type", "tuple_type"):
        reason = f"should be a list, such as [a, b], not {first['input']!r}"
    else:
        reason = f"{first['msg'].removeprefix('Input ')}, not {first['input']!r}"
    return parameter, f"{parameter}: {reason}" if parameter else reason
