"""The memory cache, the disk cache and their keys."""
