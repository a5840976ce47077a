"""Shadow: finds what a masked subject darkens, by how other frames show the same ground."""

from cleanplate.nodes.shadow.node import Shadow

__all__ = ["Shadow"]
