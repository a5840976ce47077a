"""The contract test passes sound nodes, and catches each kind of fault."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from pydantic import Field, PrivateAttr

from cleanplate.api import node_types
from cleanplate.plugins.kit import IMAGE, MATTE, Input, Node
from cleanplate.plugins.testing import check_node

from support.toys import Count, Filter


class Sound(Node):
    """Doubles the colour."""

    inputs = {"source": Input(IMAGE, "The picture."), "mask": Input(MATTE, "Unused.")}
    outputs = {"image": IMAGE}
    supports_tiles = True

    def render(self, ctx):
        image, everywhere = ctx.fetch("source"), np.ones(ctx.region.shape, np.float32)
        return image.patched(ctx.region, everywhere, image.linear(ctx.region) * self.gain(ctx))

    def gain(self, ctx):
        return 2


class Undocumented(Sound):
    amount: float = Field(-1, ge=0)


class Stateful(Sound):
    """Its result depends on what it rendered before."""

    _calls = PrivateAttr(default_factory=itertools.count)

    def gain(self, ctx):
        return next(self._calls) if ctx.region.left == 0 else 0

    supports_tiles = False


class Undeclared(Sound):
    """Fetches a frame that it does not declare."""

    def gain(self, ctx):
        return ctx.fetch("source", ctx.shot[0]).data_window.width


class Meddling(Sound):
    """Changes its input."""

    def gain(self, ctx):
        ctx.fetch("mask").alpha[:] *= 0.5
        return 2


class Seamed(Sound):
    """Its tiles do not join."""

    def gain(self, ctx):
        return ctx.region.width


class Mistyped(Sound):
    """Gives an array for an image."""

    def render(self, ctx):
        return np.zeros(3)


class Idle(Node):
    """A writer that writes nothing."""

    inputs = {"source": Input(IMAGE, "The picture.")}

    def files_written(self, frame):
        return [Path(f"/nowhere/{frame}")]

    def render(self, ctx):
        pass


@pytest.mark.parametrize(
    ("node", "fault"),
    [
        (Undocumented, "no docstring; parameter 'amount' has no string below it; the default of"),
        (Stateful, "differs when rendered in reverse order"),
        (Undeclared, "does not declare"),
        (Meddling, "changes a value that it fetched"),
        (Seamed, "a tile of 'image' differs"),
        (Mistyped, "output 'image' is not Image"),
        (Idle, "and does not write it"),
    ],
)
def test_a_fault_is_named(node, fault):
    with pytest.raises(AssertionError, match=fault):
        check_node(node())


def test_a_port_type_of_ones_own_needs_a_source():
    class Mine(Filter):
        """Passes numbers on."""

    with pytest.raises(AssertionError, match="input 'source' takes number"):
        check_node(Mine())
    check_node(Mine(), {"source": Count()})


@pytest.mark.parametrize("name", ["Matte", "MeshFlowComplete", "Patch"])
def test_built_in_nodes_pass(name):
    check_node(node_types()[name]())


def test_a_sound_node_and_a_writer_pass(tmp_path):
    check_node(Sound())
    check_node(node_types()["Writer"](path=tmp_path / "out.####.exr"))
