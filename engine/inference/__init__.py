"""Runs neural networks for nodes. It knows none of them by name."""
