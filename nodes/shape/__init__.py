"""Shape, and the drawing behind it."""

from cleanplate.nodes.shape.node import Shape

__all__ = ["Shape"]
