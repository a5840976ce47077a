"""Where a render's arithmetic runs."""
