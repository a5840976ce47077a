"""One course for each model."""
