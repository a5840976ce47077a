"""Thin holes, filled pixel by pixel at full resolution, at a cost that follows their area.

A wire is thinner than a pixel of the proxy, where every other decision is made, and the picture
beside it says more about what it hides than a source that is slightly out of line.
"""
