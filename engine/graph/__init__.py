"""Graphs: declaring, checking, loading and saving them."""
