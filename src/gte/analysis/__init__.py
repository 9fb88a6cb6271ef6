"""Scores, statistics and tags, computed from prediction records without torch."""
