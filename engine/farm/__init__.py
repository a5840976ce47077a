"""Jobs for render farms: their steps, what they pin, and each farm's files."""
