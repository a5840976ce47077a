"""Enlarges pictures with Video-Restoration-Net."""

from cleanplate.nodes.vrn_upscale.node import VRNUpscale

__all__ = ["VRNUpscale"]
