"""What a node declares, and what the host hands it."""
