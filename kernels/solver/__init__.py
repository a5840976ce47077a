"""Minimises MOVIE's photometric loss over a mesh directly, by coarse-to-fine Gauss-Newton."""
