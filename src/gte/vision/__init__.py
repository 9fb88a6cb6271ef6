"""Frozen networks that turn images and sentences into features."""
