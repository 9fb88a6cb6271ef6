"""Grounded Textual Entailment: models, features and the analysis of their predictions."""

from gte import compat

compat.install()
