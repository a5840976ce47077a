"""Checks an installation, and its GPU against its CPU."""
