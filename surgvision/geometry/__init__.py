"""Poses, cameras, projection and the alignment of a log with its video."""
