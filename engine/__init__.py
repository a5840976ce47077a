"""The host: node contract, graphs, scheduling, caches and media."""
