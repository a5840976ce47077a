"""Holds a node to the host's contract, for its author's tests."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from cleanplate.engine.cache.digest import digest, model_digest
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.passes import Pass
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.graph.declaration import GraphDeclaration
from cleanplate.engine.schedule.session import Session
from cleanplate.engine.schedule.settings import Settings
from cleanplate.engine.values.fill import Fill
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.mesh_flow import MeshFlow
from cleanplate.engine.values.region import Region
from cleanplate.plugins.bench import SUBJECT, bench_graph
from cleanplate.plugins.discovery import RESERVED

_VALUE_TYPES = {"image": Image, "matte": Matte, "fill": Fill, "mesh flow": MeshFlow}
_MOST_FRAMES = 8

Results = dict[tuple[str, int], str]
"""A fingerprint for each output and frame."""


def check_node(node: Node, inputs: Mapping[str, Node] = {}) -> None:
    """Checks a node's declarations, and renders it on a small generated shot in several ways.

    `inputs` gives the nodes to connect in place of the defaults. Raises `AssertionError`.
    """
    check_declarations(type(node))
    try:
        with TemporaryDirectory() as folder:
            _check_renders(bench_graph(node, inputs), node, Path(folder))
    except CleanplateError as error:
        raise AssertionError(f"{type(node).__name__} does not render: {error}") from error


def check_declarations(kind: type[Node]) -> None:
    """The part of `check_node` that renders nothing."""
    if faults := list(_declaration_faults(kind)):
        raise AssertionError(f"{kind.__name__}: {'; '.join(faults)}")


def _declaration_faults(kind: type[Node]) -> Iterator[str]:
    if not kind.__doc__:
        yield "it has no docstring"
    if not (kind.inputs or kind.outputs):
        yield "it has neither inputs nor outputs"
    for name, port in kind.inputs.items():
        if not port.description:
            yield f"input '{name}' has no description"
    fields = kind.model_fields
    plain = kind.model_construct(**{n: None for n, field in fields.items() if field.is_required()})
    for name, field in fields.items():
        if name in RESERVED:
            yield f"no parameter can be named '{name}'"
        if not field.description:
            yield f"parameter '{name}' has no string below it"
        if model_digest(plain.model_copy(update={name: "changed"})) == model_digest(plain):
            yield f"the cache key does not cover '{name}'"
        if not (field.is_required() or _is_valid(getattr(plain, name), field.rebuild_annotation())):
            yield f"the default of '{name}' is not a valid value"


def _is_valid(value: object, annotation: Any) -> bool:
    try:
        return bool(TypeAdapter(annotation).validate_python(value) == value)
    except ValidationError:
        return False


def _check_renders(graph: GraphDeclaration, node: Node, folder: Path) -> None:
    def opened(cache: str, threads: int = 1, **settings: Any) -> Session:
        return Session(graph, Settings(threads, cache=folder / cache, device="cpu", **settings))

    def require(holds: bool, fault: str) -> None:
        if not holds:
            raise AssertionError(f"{type(node).__name__}: {fault}")

    for name, declared in node.passes().items():
        require(isinstance(declared, Pass), f"pass '{name}' is not a Pass")
    with opened("first") as session:
        frames = list(session.frames(SUBJECT) or [1])[:_MOST_FRAMES]
        before = _inputs(session, graph, frames)
        expected = _results(session, node, frames)
        require(_inputs(session, graph, frames) == before, "it changes a value that it fetched")
        for name, port in node.outputs.items():
            value = session.pull(f"{SUBJECT}.{name}", frames[0])
            wanted = _VALUE_TYPES.get(port.name, object)
            require(isinstance(value, wanted), f"output '{name}' is not {wanted.__name__}")
            if node.supports_tiles and isinstance(value, Image):
                with opened("first") as fresh:
                    tile = value.data_window.grown(-min(value.data_window.shape) // 4)
                    part = fresh.pull(f"{SUBJECT}.{name}", frames[0], tile)
                    same = _pixels(part, tile) == _pixels(value, tile)
                require(same, f"a tile of '{name}' differs from that part of the whole")

    variations = {
        "in reverse order, on several threads": (opened("second", 4), frames[::-1]),
        "alone, from stored analysis": (opened("first", memory=0), [frames[len(frames) // 2]]),
    }
    for how, (session, order) in variations.items():
        with session:
            for (output, frame), found in _results(session, node, order).items():
                fault = f"frame {frame} of '{output}' differs when rendered {how}"
                require(found == expected[output, frame], fault)
    with opened("first", scale=0.5) as session:
        _results(session, node, frames[:1])


def _inputs(session: Session, graph: GraphDeclaration, frames: Sequence[int]) -> list[str]:
    subject = graph.nodes[SUBJECT]
    return [
        _fingerprint(value)
        for port, feed in subject.inputs.items()
        for value in session.pulls(str(feed), frames, subject.type.inputs[port].type)
    ]


def _results(session: Session, node: Node, frames: Sequence[int]) -> Results:
    if node.outputs:
        return {
            (name, frame): _fingerprint(value)
            for name in node.outputs
            for frame, value in zip(frames, session.pulls(f"{SUBJECT}.{name}", frames), strict=True)
        }
    in_order = node.writes_in_order()
    session.render(None if in_order else frames)
    results = {}
    for frame in frames:
        for path in node.files_written(frame):
            if not path.exists():
                raise CleanplateError(f"it declares {path}, and does not write it")
            results[path.name, frame] = digest(np.fromfile(path, np.uint8))
    return results


def _pixels(image: Image, region: Region) -> str:
    return digest({name: image.channel(name, region) for name in image.channels})


def _fingerprint(value: Any) -> str:
    if isinstance(value, Image):
        return digest(_fingerprint(value.data_window), _pixels(value, value.data_window))
    if dataclasses.is_dataclass(value):
        return _fingerprint([getattr(value, field.name) for field in dataclasses.fields(value)])
    if isinstance(value, Mapping):
        return _fingerprint(list(value.items()))
    if isinstance(value, tuple | list):
        return digest([_fingerprint(item) for item in value])
    return _fingerprint(vars(value)) if hasattr(value, "__dict__") else digest(value)
