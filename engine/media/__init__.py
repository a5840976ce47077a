"""Image files, sequences of them, and colour."""
