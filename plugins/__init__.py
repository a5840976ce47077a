"""Finding nodes through pluggy, and the kit for their authors."""
