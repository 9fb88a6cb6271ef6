"""The synthetic demo dataset: a positive control, on which looking at the image must help."""
