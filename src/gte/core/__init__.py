"""Names, settings, paths, errors and messages. Nothing here can change a model's numbers."""
