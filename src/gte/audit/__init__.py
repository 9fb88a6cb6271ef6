"""The evidence on whether a model uses the image, and the verdict."""
