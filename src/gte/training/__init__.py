"""Batching, the training loop, saved models and prediction."""
