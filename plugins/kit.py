"""All that a plugin imports. These names change only with `API_VERSION`."""

from cleanplate.engine.contract.context import Context, Needs
from cleanplate.engine.contract.node import Node, ThreadSafety
from cleanplate.engine.contract.passes import Pass, PerFrame, Reduction, Scan
from cleanplate.engine.contract.ports import Input, PortType
from cleanplate.engine.contract.serialiser import Serialiser, record_serialiser
from cleanplate.engine.errors import CleanplateError, GraphError
from cleanplate.engine.inference.declared import DeclaredModel
from cleanplate.engine.inference.runner import run, run_tiled
from cleanplate.engine.media.atomic import atomic_path
from cleanplate.engine.values.fill import Fill
from cleanplate.engine.values.image import Image
from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.mesh_flow import MeshFlow
from cleanplate.engine.values.region import Region
from cleanplate.engine.values.types import FILL, IMAGE, MATTE, MESH_FLOW
from cleanplate.plugins.hooks import API_VERSION, hookimpl
from cleanplate.plugins.motion import aligned

__all__ = [
    "API_VERSION",
    "FILL",
    "IMAGE",
    "MATTE",
    "MESH_FLOW",
    "CleanplateError",
    "Context",
    "DeclaredModel",
    "Fill",
    "GraphError",
    "Image",
    "Input",
    "Matte",
    "MeshFlow",
    "Needs",
    "Node",
    "Pass",
    "PerFrame",
    "PortType",
    "Reduction",
    "Region",
    "Scan",
    "Serialiser",
    "ThreadSafety",
    "aligned",
    "atomic_path",
    "hookimpl",
    "record_serialiser",
    "run",
    "run_tiled",
]
