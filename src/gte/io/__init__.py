"""Archives and image files."""
