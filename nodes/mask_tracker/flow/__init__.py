"""Tracking with no network: motion carries the mask, and colour and motion re-fit it."""
