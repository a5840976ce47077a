"""Holds every registered node to the contract."""

import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from cleanplate.api import node_types, reference_page
from cleanplate.engine.cache.digest import model_digest
from cleanplate.engine.contract.passes import Pass

ROOT = Path(__file__).parents[2]
HEAVY = {"torch", "numba", "cv2", "OpenImageIO", "cupy"}

every_node = pytest.mark.parametrize("node", node_types().values(), ids=node_types())


def with_defaults(node):
    required = [name for name, field in node.model_fields.items() if field.is_required()]
    return node.model_construct(**dict.fromkeys(required))


@every_node
def test_it_is_documented(node):
    assert node.__doc__
    assert [name for name, field in node.model_fields.items() if not field.description] == []
    assert [name for name, port in node.inputs.items() if not port.description] == []


@every_node
def test_its_defaults_are_valid(node):
    for field in node.model_fields.values():
        if not field.is_required():
            default = field.get_default(call_default_factory=True)
            assert TypeAdapter(field.rebuild_annotation()).validate_python(default) == default


@every_node
def test_its_key_moves_with_each_parameter(node):
    plain = with_defaults(node)
    changed = [plain.model_copy(update={name: "changed"}) for name in node.model_fields]
    assert len({model_digest(one) for one in (plain, *changed)}) == len(changed) + 1


@every_node
def test_its_ports_and_passes_can_be_told_apart(node):
    assert node.inputs or node.outputs
    assert not any("." in name for name in node.outputs)
    for name, declared in with_defaults(node).passes().items():
        assert isinstance(declared, Pass)
        assert name not in node.inputs


@every_node
def test_it_has_a_test_file_of_its_name(node):
    if node.__module__.startswith("cleanplate.nodes."):
        assert (ROOT / f"tests/nodes/test_{node.__module__.split('.')[2]}.py").exists()


def test_every_node_loads_without_a_heavy_library():
    script = "import sys, cleanplate.api as api; api.node_types(); print(*sys.modules)"
    code = f"import logging; logging.basicConfig(); {script}"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert loaded.stderr == ""
    assert HEAVY & set(loaded.stdout.split()) == set()


def test_the_reference_is_current():
    built_in = [n for n, node in node_types().items() if node.__module__.startswith("cleanplate.")]
    assert (ROOT / "docs/nodes.md").read_text(encoding="utf-8") == reference_page(built_in), (
        "refresh it with: cleanplate nodes --markdown > docs/nodes.md"
    )
