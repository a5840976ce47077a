"""The public Python API."""

from cleanplate.api.graph import Graph, Options
from cleanplate.api.remove import remove_graph
from cleanplate.engine.errors import Cancelled, CleanplateError, GraphError, NodeError
from cleanplate.engine.graph.keyframes import Keys
from cleanplate.engine.schedule.frames import describe_frames
from cleanplate.engine.schedule.session import Session
from cleanplate.engine.schedule.settings import Progress
from cleanplate.engine.values.region import Region
from cleanplate.plugins.discovery import node_types

__all__ = [
    "Cancelled",
    "CleanplateError",
    "Graph",
    "GraphError",
    "Keys",
    "NodeError",
    "Options",
    "Progress",
    "Region",
    "Session",
    "describe_frames",
    "node_types",
    "remove_graph",
]
