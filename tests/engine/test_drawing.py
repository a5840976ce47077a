from cleanplate.api import Graph

GRAPH = """\
version: 1
variables:
  file: ${unset}.exr
nodes:
  plate: {type: Reader, path: "${file}"}
  roto: {type: Reader, path: roto.exr}
  flow: {type: MeshFlowEstimate, inputs: {source: plate}}
  track: {type: MaskTracker, inputs: {source: plate, masks: [roto]}}
  fill: {type: Propagate, inputs: {source: plate, mask: track.image, flow: flow}}
  out: {type: Writer, inputs: {source: fill}}
"""


def test_an_unfinished_graph_is_drawn(cleanplate, tmp_path):
    (tmp_path / "g.yaml").write_text(GRAPH)
    assert cleanplate("graph", tmp_path / "g.yaml")[1].splitlines() == [
        "●      plate  Reader",
        "│ ●    roto   Reader",
        "├─│─●  flow   MeshFlowEstimate (source: plate)",
        "├─● │  track  MaskTracker (source: plate, masks: roto)",
        "╰─┴─●  fill   Propagate (source: plate, mask: track.image, flow: flow)",
        "    ●  out    Writer (source: fill)",
    ]


def test_names_stay_text():
    graph = Graph()
    graph.add("out", "Writer", {"source": graph.add('a "<b>" \\N é', "Reader")})
    assert graph.draw("dot").splitlines()[2:-1] == [
        r'  n0 [label="a \"<b>\" \\N é\nReader"]',
        r'  n1 [label="out\nWriter"]',
        '  n0 -> n1 [label="source"]',
    ]
    assert graph.draw("mermaid").splitlines()[1:] == [
        '  n0["a #34;#60;b#62;#34; #92;N é<br>Reader"]',
        '  n1["out<br>Writer"]',
        '  n0 -->|"source"| n1',
    ]
