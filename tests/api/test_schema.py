import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from cleanplate.api import Graph, GraphError, graph_schema, node_types, remove_graph

ROOT = Path(__file__).parents[2]
GRAPH = """
version: 1
variables: {shot: 0100, size: 3}
nodes:
  plate: {type: Reader, path: "${shot}.####.exr", missing: hold, frames: 1001}
  matte:
    type: Matte
    inputs: {mattes: [plate, plate.image]}
    grow: {keys: {1001: 1, 1010: "${size}"}, interpolation: smooth}
  track:
    type: MaskTracker
    inputs: {source: plate}
    shutter: ${size}
    keys: [{frame: 1001, box: [1, 2, 30, 40]}]
  out: {type: Writer, inputs: {source: plate}, path: out.exr, depth: null}
"""


@pytest.fixture(scope="module")
def validator():
    Draft7Validator.check_schema(schema := graph_schema())
    return Draft7Validator(schema)


def as_an_editor_reads(text):
    return json.loads(json.dumps(yaml.safe_load(text)))


def test_the_command_prints_every_node_with_its_documentation(cleanplate):
    nodes = json.loads(cleanplate("schema")[1])["definitions"]
    assert list(nodes) == list(node_types())
    assert nodes["Propagate"]["properties"]["feather"]["description"].startswith("Pixels over")


def test_sound_graphs_pass(validator, tmp_path):
    options = {"keys": "1=point:3,4", "wires": "1,2,3,4", "polish": True, "cuts": [4], "grow": 1.5}
    remove_graph("a.#.exr", "b.#.exr", "c.#.exr", **options).save(tmp_path / "built.yaml")
    (tmp_path / "typed.yaml").write_text(GRAPH)
    Graph.load(tmp_path / "typed.yaml").validate()
    for path in (*tmp_path.iterdir(), *ROOT.glob("examples/*.yaml")):
        validator.validate(as_an_editor_reads(path.read_text()))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("version: 1", "version: 2"),
        ("type: Matte", "type: Mate"),
        ("missing: hold", "missing: skip"),
        ("missing: hold", "mising: hold"),
        (", path: out.exr", ""),
        ("inputs: {source: plate}, ", ""),
        ("inputs: {source: plate}, ", "inputs: {source: [plate, plate]}, "),
        ("mattes:", "matts:"),
        ("shutter: ${size}", "shutter: 9"),
        ("1001: 1,", "1001: wide,"),
        ("smooth", "cubic"),
        ("[1, 2, 30, 40]", "[1, 2, 30]"),
        ("{frame: 1001, ", "{"),
    ],
)
def test_it_finds_the_mistakes_that_we_do(validator, tmp_path, old, new):
    (tmp_path / "g.yaml").write_text(text := GRAPH.replace(old, new))
    with pytest.raises(GraphError):
        Graph.load(tmp_path / "g.yaml").validate()
    assert not validator.is_valid(as_an_editor_reads(text))
