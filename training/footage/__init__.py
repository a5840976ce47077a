"""Footage with a known answer, generated from still photographs."""
