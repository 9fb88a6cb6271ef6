"""Checking settings, planning and running stages, new projects, and the gate."""
