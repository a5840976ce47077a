from importlib.metadata import EntryPoint

import pytest

from cleanplate.plugins.discovery import GROUP, load_plugins

PLUGIN = """
from cleanplate.plugins.hooks import hookimpl
from support.toys import Count

class Mine(Count):
    pass

@hookimpl
def cleanplate_nodes():
    return [Mine]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def install(**sources):
        entries = [EntryPoint("builtin", "cleanplate.nodes", GROUP)]
        for name, source in sources.items():
            (tmp_path / f"{name}_{tmp_path.name}.py").write_text(source)
            entries.insert(0, EntryPoint(name, f"{name}_{tmp_path.name}", GROUP))
        return load_plugins(entries)

    return install


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_library", "no_such_library"),
        ("raise SystemExit('no licence')", "no licence"),
        ("", "no cleanplate_nodes hook"),
        (PLUGIN.replace("def cleanplate_nodes", "def cleanplate_node"), "unknown hook"),
        (PLUGIN.replace("[Mine]", "[int]"), "is not a Node class"),
        (PLUGIN.replace("Mine", "Reader"), "already provides Reader"),
        (PLUGIN.replace("pass", "type: int = 1"), "cannot have a parameter named type"),
    ],
    ids=["import", "exit", "empty", "misspelt", "not_a_node", "taken", "reserved"],
)
def test_a_broken_plugin_is_reported_and_the_others_load(install, caplog, source, cause):
    registry = install(broken=source, sound=PLUGIN)
    assert registry["Mine"].__module__.startswith("sound")
    assert registry["Reader"].__module__ == "cleanplate.nodes.reader"
    (message,) = caplog.messages
    assert message.startswith("plugin 'broken'")
    assert cause in message
