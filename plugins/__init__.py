"""Finding nodes through pluggy."""
