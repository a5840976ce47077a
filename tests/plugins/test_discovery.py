from importlib.metadata import EntryPoint

import pytest

from cleanplate.api import GraphError
from cleanplate.plugins.discovery import GROUP, load_plugins

PLUGIN = """
from cleanplate.plugins.hooks import hookimpl
from support.toys import Count

CLEANPLATE_API = 1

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
        ("CLEANPLATE_API = 1", "no cleanplate_nodes hook"),
        ("", "add CLEANPLATE_API = 1"),
        (PLUGIN.replace("API = 1", "API = 2"), "is for plugin API 2, and this release has 1"),
        (PLUGIN.replace("def cleanplate_nodes", "def cleanplate_node"), "unknown hook"),
        (PLUGIN.replace("[Mine]", "[int]"), "is not a Node class"),
        (PLUGIN.replace("pass", "type: int = 1"), "cannot have a parameter named type"),
    ],
    ids=["import", "exit", "empty", "unversioned", "newer", "misspelt", "not_a_node", "reserved"],
)
def test_a_broken_plugin_is_reported_and_the_others_load(install, caplog, source, cause):
    registry = install(broken=source, sound=PLUGIN)
    assert registry["Mine"].__module__.startswith("sound")
    assert registry["Reader"].__module__ == "cleanplate.nodes.reader"
    (message,) = caplog.messages
    assert message.startswith("plugin 'broken'")
    assert cause in message
    with pytest.raises(GraphError, match=f"unknown node type 'Theirs'.*\n.*{cause}"):
        registry.find("Theirs")


@pytest.mark.parametrize(("name", "rival"), [("Mine", "one"), ("Reader", "builtin")])
def test_a_name_that_two_plugins_claim_goes_to_neither(install, name, rival):
    registry = install(one=PLUGIN, two=PLUGIN.replace("Mine", name))
    assert name not in registry
    assert "Writer" in registry
    with pytest.raises(GraphError, match=f"{name} is claimed by plugin '{rival}' .* plugin 'two'"):
        registry.find(name)
