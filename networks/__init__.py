"""The papers' networks, their losses and the shipped weights."""
