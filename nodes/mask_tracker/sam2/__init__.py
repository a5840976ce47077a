"""Tracking with SAM 2 (Ravi et al., "SAM 2: Segment Anything in Images and Videos")."""
