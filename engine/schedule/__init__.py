"""Evaluating a checked graph: keys, plans and threads."""
