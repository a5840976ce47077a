"""MOVIE's third step: pixels are carried along the meshes into the holes."""

from cleanplate.nodes.propagate.node import Propagate

__all__ = ["Propagate"]
