"""The public Python API."""

from cleanplate.api.arrays import remove_arrays, track_arrays, upscale_arrays
from cleanplate.api.cache import cache_folder
from cleanplate.api.demo import run_demo
from cleanplate.api.doctor import diagnose
from cleanplate.api.farm import run_task, write_job
from cleanplate.api.graph import Graph, Options
from cleanplate.api.marks import TrackKey
from cleanplate.api.models import declared_models
from cleanplate.api.movies import set_movie_options
from cleanplate.api.reference import describe_node, reference_page
from cleanplate.api.remove import remove_graph
from cleanplate.api.schema import graph_schema
from cleanplate.api.track import track_graph
from cleanplate.api.upscale import upscale_graph
from cleanplate.engine.contract.context import Context
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import Input, PortType
from cleanplate.engine.errors import Cancelled, CleanplateError, GraphError, NodeError, WorkerError
from cleanplate.engine.graph.keyframes import Keys
from cleanplate.engine.media.atomic import atomic_path, write_file
from cleanplate.engine.schedule.frames import describe_frames, parse_frames
from cleanplate.engine.schedule.session import Session
from cleanplate.engine.schedule.settings import Progress
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region
from cleanplate.engine.values.types import IMAGE, MATTE
from cleanplate.plugins.discovery import node_types

__all__ = [
    "IMAGE",
    "MATTE",
    "Cancelled",
    "CleanplateError",
    "Context",
    "Graph",
    "GraphError",
    "Image",
    "Input",
    "Keys",
    "Node",
    "NodeError",
    "Options",
    "PortType",
    "Progress",
    "Region",
    "Session",
    "TrackKey",
    "WorkerError",
    "atomic_path",
    "cache_folder",
    "declared_models",
    "describe_frames",
    "describe_node",
    "diagnose",
    "graph_schema",
    "node_types",
    "parse_frames",
    "reference_page",
    "remove_arrays",
    "remove_graph",
    "run_demo",
    "run_task",
    "set_movie_options",
    "track_arrays",
    "track_graph",
    "upscale_arrays",
    "upscale_graph",
    "write_file",
    "write_job",
]
