"""MaskTracker, with a file for each step and a folder for each long method."""

from cleanplate.nodes.mask_tracker.node import MaskTracker

__all__ = ["MaskTracker"]
