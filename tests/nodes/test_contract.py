"""Holds every registered node to the contract."""

import subprocess
import sys
from pathlib import Path

import pytest

from cleanplate.api import node_types, reference_page
from cleanplate.plugins.testing import check_declarations

ROOT = Path(__file__).parents[2]
HEAVY = {"torch", "numba", "cv2", "OpenImageIO", "cupy"}

every_node = pytest.mark.parametrize("node", node_types().values(), ids=node_types())


@every_node
def test_its_declarations_are_sound(node):
    check_declarations(node)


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
