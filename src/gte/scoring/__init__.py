"""Scores, intervals and tests, from prediction records."""
