"""What travels along a graph's connections."""
