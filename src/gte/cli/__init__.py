"""The `gte` command."""
