"""The values that travel along connections."""

from functools import cached_property, partial
from typing import Any

from cleanplate.engine.cache.digest import content_digest, digest, file_stamp, model_digest
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import PortType
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.schedule.context import DefinitionContext, KeyedContext, OpenContext
from cleanplate.engine.schedule.frames import hull
from cleanplate.engine.schedule.site import STILL_FRAME, Site
from cleanplate.engine.schedule.source import Connection, Needed
from cleanplate.engine.schedule.workspace import Workspace, blame
from cleanplate.engine.values.region import Region

NOTHING = PortType("nothing")
"""What a node without outputs gives."""


class Output(Connection):
    def __init__(self, workspace: Workspace, site: Site, name: str) -> None:
        super().__init__(workspace, site.name, site.name)
        self.site = site
        self.name = name
        self.type = site.node.outputs.get(name, NOTHING)
        self.domain = site.domain
        self.constant = site.constant and self.type is not NOTHING
        self._tiled = site.node.supports_tiles
        self._identities: dict[int, Connection | None] = {}
        self._definitions: dict[int, Region] = {}

    def canonical(self, frame: int) -> int:
        return STILL_FRAME if self.constant else frame

    def allowed(self, frame: int, shot: range) -> range:
        # A frame that the input lacks is still asked for: a reader may hold it, or name it.
        return hull(shot, self.domain, range(frame, frame + 1))

    def definition(self, frame: int) -> Region:
        frame = self.canonical(frame)
        if frame not in self._definitions:
            with blame(self.node, frame):
                ctx = DefinitionContext(self.site, self, frame, self.name, _no_region_yet)
                self._definitions[frame] = self.site.node_at(frame).region_of_definition(ctx)
        return self._definitions[frame]

    def identity(self, frame: int) -> Connection | None:
        """The connection whose value this output repeats on a frame, if any."""
        frame = self.canonical(frame)
        if frame not in self._identities:
            with blame(self.node, frame):
                name = self.site.node_at(frame).is_identity(self._context(frame, None))
                self._identities[frame] = None if name is None else self.site.inputs[name][0]
        return self._identities[frame]

    def tile(self, frame: int, region: Region | None) -> Region | None:
        """The part that is rendered when `region` is asked for. None is all of it."""
        if region is None or not self._tiled:
            return None
        whole = self.definition(frame)
        return None if region & whole == whole else region & whole

    def value(self, frame: int, region: Region | None = None) -> Any:
        same = self.identity(frame)
        if same and same.type.name == self.type.name:
            return same.value(frame, region)
        return self._kept(frame, self.tile(frame, region), self.render)

    def render(self, frame: int, tile: Region | None = None) -> Any:
        self.workspace.check_running()
        frame = self.canonical(frame)
        with blame(self.node, frame):
            node = self.site.node_at(frame)
            same = self._identities.get(frame)
            if same and same.type.name in self.type.accepts:
                return self.type.accepts[same.type.name](same.value(frame, tile))
            ctx = self._context(frame, tile)
            # By default a whole frame needs whole inputs, and no header is read to learn that.
            if self._tiled or type(node).regions_of_interest is not Node.regions_of_interest:
                ctx.interest = node.regions_of_interest(ctx)
            if self.site.lock is None:
                return node.render(ctx)
            ctx.hold_needs()
            with self.site.lock:
                return node.render(ctx)

    def _context(self, frame: int, tile: Region | None) -> KeyedContext:
        region = partial(self.definition, frame) if tile is None else lambda: tile
        return KeyedContext(self.site, self, frame, self.name, region)

    def _find_needs(self, frame: int, planning: bool) -> Needed:
        region = partial(self.definition, frame)
        ctx = OpenContext(self.site, self, frame, self.name, region, planning)
        with blame(self.node, frame, CleanplateError):
            return self.site.resolve(self.site.node_at(frame).frames_needed(ctx), frame)

    def _derive_key(self, frame: int) -> str:
        with blame(self.node, frame):
            node = self.site.node_at(frame)
            return digest(
                self._node_key(node) if self.site.animated else self._steady_key,
                frame,
                [file_stamp(path) for path in node.files_read(frame)],
                self._needs_key(frame),
            )

    @cached_property
    def _steady_key(self) -> str:
        return self._node_key(self.site.node)

    def _node_key(self, node: Node) -> str:
        connections = [len(port) for port in self.site.inputs.values()]
        weights = [content_digest(path) for path in node.weights_read()]
        return model_digest(
            node, node.version, weights, self.name, self.domain, connections, self.workspace.key
        )


class Converted(Connection):
    """An output as another port type. All inputs of that type share it."""

    def __init__(self, output: Output, port_type: PortType) -> None:
        super().__init__(output.workspace, output.node, output.label)
        self.output = output
        self.type = port_type
        self.domain = output.domain
        self.constant = output.constant

    def canonical(self, frame: int) -> int:
        return self.output.canonical(frame)

    def allowed(self, frame: int, shot: range) -> range:
        return self.output.allowed(frame, shot)

    def definition(self, frame: int) -> Region:
        return self.output.definition(frame)

    def value(self, frame: int, region: Region | None = None) -> Any:
        same = self.output.identity(frame)
        if same and same.type.name == self.type.name:
            return same.value(frame, region)
        return self._kept(frame, self.output.tile(frame, region), self._convert)

    def _convert(self, frame: int, tile: Region | None) -> Any:
        value = self.output.value(frame, tile)
        with blame(self.node, self.canonical(frame)):
            return self.type.accepts[self.output.type.name](value)

    def _find_needs(self, frame: int, planning: bool) -> Needed:
        return {"": [(self.output, range(frame, frame + 1))]}

    def _derive_key(self, frame: int) -> str:
        return digest(self.output.key(frame), self.type.name)


def _no_region_yet() -> Region:
    raise CleanplateError("region_of_definition cannot use ctx.region")
