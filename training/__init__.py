"""Generated footage and training loops."""
