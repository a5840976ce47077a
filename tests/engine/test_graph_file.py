from pathlib import Path
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field

from cleanplate.api import Graph, GraphError, Keys
from cleanplate.engine.graph import yaml_text
from cleanplate.engine.graph.check import check
from cleanplate.engine.graph.file import load_graph
from cleanplate.engine.graph.registry import Registry

from support.toys import Add, Count, Filter, Save


class Knobs(Count):
    text: str = ""
    path: Path | None = None
    flag: bool = False
    factor: Literal[2, 4] = 2
    size: int = Field(0, ge=0)
    box: tuple[float, float] = (0, 0)


REGISTRY = {node.__name__: node for node in (Add, Count, Filter, Knobs, Save)}
GRAPH = """\
version: 1
variables:
  shot: 0100
nodes:
  knobs:
    type: Knobs
    path: plates/é ${shot}.####.$F4.exr  # the plate, not old.exr
    text: no
    flag: yes
    size: 0100
    factor: 4
  out:
    type: Save
    inputs: {source: knobs}
    path: out
"""


def loaded(path):
    graph = Graph()
    graph.declaration = load_graph(path, Registry(REGISTRY))
    return graph


def knobs(graph, frame=0):
    return next(n for n in check(graph.declaration) if n.name == "knobs").parameters.at(frame)


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "g.yaml").write_bytes(text.encode(encoding))
        return loaded(tmp_path / "g.yaml")

    return load


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (GRAPH, "utf-8"),
        (GRAPH.replace("\n", "\r\n"), "utf-8-sig"),
        (GRAPH, "utf-16"),
        (GRAPH.replace("plates/", "plates\\"), "utf-8"),
        (GRAPH.replace("text: no", "text:\tno\t# why"), "utf-8"),
        (GRAPH.replace("  out:", "\t\n \t# why\n  out:") + "\t", "utf-8"),
        (GRAPH.replace("    type: Knobs", "    <<: [{type: Knobs}, {type: Add}]"), "utf-8"),
        (GRAPH.replace("    type: Knobs", "    <<: {type: Knobs, size: 3}"), "utf-8"),
    ],
)
def test_values_are_read_by_their_parameters_type(load, tmp_path, text, encoding):
    path = tmp_path / "plates/é 0100.####.$F4.exr"
    assert knobs(load(text, encoding)) == Knobs(path=path, text="no", flag=True, size=100, factor=4)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "version: 2", "1: graph version 2 is not supported"),
        ("version: 1\n", "", "1: a graph starts with 'version: 1'"),
        ("nodes:", "node:", "4: unknown section 'node'; did you mean 'nodes'?"),
        ("Knobs", "knob", "6: knobs: unknown node type 'knob'; did you mean 'Knobs'?"),
        ("    type: Knobs\n", "", "5: knobs: a node needs a 'type'"),
        ("flag:", "flags:", "9: knobs: unknown parameter 'flags'; did you mean 'flag'?"),
        ("flag: yes", "text: b", "9: knobs: duplicate key 'text'"),
        ("  out:", "  knobs:", "12: knobs: duplicate key 'knobs'"),
        ("size: 0100", "size: 1,5", "10: knobs: size: should be a valid integer"),
        ("size: 0100", "size: -1", "10: knobs: size: should be greater than or equal to 0"),
        ("size: 0100", "gain: nan", "10: knobs: gain: should be a finite number"),
        ("size: 0100", "size: {keys: {1: 0, 5: -1}}", "10: knobs: size: should be greater"),
        ("size: 0100", "size: {keys: {1: 0, 01: 2}}", "10: knobs: size: two keys are on one"),
        ("size: 0100", "size: {keys: {}}", "10: knobs: size: there are no keys"),
        ("text: no", "text: {keys: {1: a}}", "8: knobs: text: only numbers take key frames"),
        ("    path: out\n", "", "12: out: parameter 'path' is required"),
        ("path: out", "path:", "15: out: path: has no value"),
        ("path: out", "path: [a]", "15: out: path: should be a path"),
        ("source:", "sorce:", "14: out: unknown input 'sorce'; did you mean 'source'?"),
        (": knobs}", ": knob}", "14: out: input 'source': unknown node 'knob'; did you mean"),
        (": knobs}", ": knobs.numbr}", "14: out: input 'source': unknown output 'numbr'; did"),
        (": knobs}", ": [knobs, knobs]}", "14: out: input 'source': takes one connection, not 2"),
        (": knobs}", ": out}", "14: out: input 'source': 'out' has no outputs"),
        ("    inputs: {source: knobs}\n", "", "12: out: input 'source': must be connected"),
        ("${shot}", "${shoot}", "7: knobs: path: variable 'shoot' is not set; did you mean"),
        ("shot: 0100", "shot:", "7: knobs: path: variable 'shot' is not set; give it with"),
        ("${shot}", "${shot", "7: knobs: path: '${shot.####.' has no closing brace"),
        ("path: out", "path: #.exr", "15: out: YAML reads a # after a space as a comment"),
        ("path: out", "path: ####.exr", "15: out: YAML reads a # after a space as a comment"),
        ("path: out", "path: take #2/a.####.exr", "15: out: YAML reads a # after a space"),
        ("shot: 0100", "shot: take #2", "3: YAML reads a # after a space as a comment"),
        ("path: out", "path: $shot/a.exr", "15: out: path: $shot is not replaced; write ${shot}"),
        ("path: out", "path: $PATH/a.exr", "15: out: path: $PATH is not read from the environ"),
        ("path: out", r'path: "a\_old.exr"', r"15: out: path: 'a\xa0old.exr' is not a path"),
        ("path: out", r'path: "a\Ufacade01"', "15: found an escape that is no character; put"),
        ("path: out", "path: %04d.exr", "15: while scanning for the next token"),
        ("path: out", r'path: "renders\new.exr"', r"15: out: path: 'renders\new.exr' is not a"),
        ("path: out", r"path: C:\out.exr", r"15: out: path: 'C:\out.exr' is a Windows path"),
        (": 1\n", ":\xa01\n", "2: mapping values are not allowed here; the file has no-break"),
        ("    flag", "\tflag", "9: while scanning for the next token"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(load, tmp_path, old, new, message):
    with pytest.raises(GraphError) as refusal:
        load(GRAPH.replace(old, new)).validate()
    assert str(refusal.value).startswith(f"{tmp_path / 'g.yaml'}:{message}")


def test_a_cycle_is_named(load):
    nodes = "  a: {type: Filter, inputs: {source: b}}\n  b: {type: Filter, inputs: {source: a}}\n"
    with pytest.raises(GraphError, match=r"g.yaml:16: a: the graph has a cycle: a -> b -> a"):
        load(GRAPH + nodes).validate()


def test_a_port_of_the_wrong_type_is_refused():
    graph = Graph()
    graph.add("end", Filter, {"source": graph.add("plate", "Reader", path="a.exr")})
    with pytest.raises(GraphError, match="takes number, but 'plate' gives image"):
        graph.validate()


def doubling(line):
    return "".join(line.format(n, n - 1) for n in range(1, 60))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param("#" * (2 << 20), "at most 1048576 bytes", id="size"),
        pytest.param("a: " + "[" * 100_000, "nested at most", id="nesting"),
        pytest.param("a: &a [*a]", "aliases", id="recursion"),
        pytest.param(
            "a0: &a0 x\n" + doubling("a{0}: &a{0} [*a{1}, *a{1}]\n"), "aliases", id="alias"
        ),
        pytest.param(
            "version: 1\nvariables:\n  a0: x\n" + doubling("  a{0}: ${{a{1}}}${{a{1}}}\n"),
            "variables expand to more than",
            id="variables",
        ),
        pytest.param(
            "version: 1\nvariables:\n" + "".join(f"  a{n}:\n" for n in range(1001)),
            "at most 1000 variables",
            id="many variables",
        ),
    ],
)
def test_input_past_a_limit_is_refused(load, text, message):
    with pytest.raises(GraphError, match=message):
        load(text).validate()


def test_values_are_counted_as_they_are_parsed(load, monkeypatch):
    monkeypatch.setattr(yaml_text, "MOST_VALUES", 50)
    with pytest.raises(GraphError, match="at most 50 values"):
        load("a: [" + "1, " * 60 + "never closed")


def test_text_in_another_encoding_is_refused(load):
    with pytest.raises(GraphError, match="save it as UTF-8"):
        load(GRAPH, "cp1252")


def test_a_tag_runs_no_code(load, tmp_path):
    tagged = f"text: !!python/object/apply:os.mkdir [{tmp_path / 'made'}]"
    with pytest.raises(GraphError, match="text: should be a valid string"):
        load(GRAPH.replace("text: no", tagged)).validate()
    assert not (tmp_path / "made").exists()


def test_a_variable_is_set_literally_whether_declared_or_only_used(load):
    graph = load(GRAPH.replace("text: no", "text: ${shot}-${take}-$${take}"))
    graph.set_variable("shot", "${x}")
    graph.set_variable("take", "$2")
    assert knobs(graph).text == "${x}-$2-${take}"
    with pytest.raises(GraphError, match="unknown variable 'shott'; did you mean 'shot'"):
        graph.set_variable("shott", "1")


@pytest.mark.parametrize(
    ("interpolation", "firsts"),
    [("linear", [0, 0, 2, 8, 8]), ("smooth", [0, 0, 1.25, 8, 8]), ("step", [0, 0, 0, 8, 8])],
)
def test_key_frames(load, interpolation, firsts):
    keys = f"box: {{keys: {{14: [8, 1], 10: [0, 1]}}, interpolation: {interpolation}}}"
    graph = load(GRAPH.replace("text: no", keys))
    assert [knobs(graph, f).box for f in (-5, 10, 11, 14, 99)] == [(x, 1) for x in firsts]


def test_whole_numbers_stay_whole_between_keys():
    graph = Graph()
    graph.add("knobs", Knobs, size=Keys({0: 0, 3: 2}))
    assert [knobs(graph, frame).size for frame in range(4)] == [0, 1, 1, 2]


awkward = st.text() | st.text("${}#:' \"é~\n") | st.sampled_from(["null", "yes", "0100", "$${a}"])


@given(
    text=awkward,
    name=st.text("ab ${}#é'", min_size=1),
    gain=st.floats(allow_nan=False, allow_infinity=False),
    sizes=st.dictionaries(st.integers(-9, 9), st.integers(0, 99), min_size=1),
)
def test_a_saved_graph_loads_as_it_was(tmp_path_factory, text, name, gain, sizes):
    folder = tmp_path_factory.mktemp("saved")
    graph = Graph()
    graph.declaration.folder = folder / "a ${b}"
    graph.add("knobs", Knobs(text=text, path=Path(name), gain=gain), size=Keys(sizes, "smooth"))
    graph.save(folder / "elsewhere" / "g.yaml")
    before, after = knobs(graph, 3), knobs(loaded(folder / "elsewhere" / "g.yaml"), 3)
    assert after.path.resolve() == before.path == folder / "a ${b}" / name
    assert after.text == text
    assert dict(after, path=None) == dict(before, path=None)


def test_a_template_is_saved_with_its_variables_unset(tmp_path):
    graph = Graph({"root": None})
    graph.add("knobs", Knobs, path="${root}/a.exr")
    graph.save(tmp_path / "g.yaml")
    again = loaded(tmp_path / "g.yaml")
    again.set_variable("root", "/shots")
    assert knobs(again).path == Path("/shots/a.exr")


def test_a_graph_neither_overwrites_a_picture_nor_is_overwritten(load, tmp_path):
    (tmp_path / "plate.exr").write_text("pixels")
    with pytest.raises(GraphError, match="refusing to save"):
        load(GRAPH).save(tmp_path / "plate.exr")
    with pytest.raises(GraphError, match="the graph itself"):
        load(GRAPH.replace("path: out", "path: g.yaml")).render(1)
