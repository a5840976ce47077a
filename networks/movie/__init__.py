"""MOVIE: mesh flow estimation, mesh flow completion and polishing."""
