"""Tracking of many small spots that look alike, and so are told apart by how they move."""
