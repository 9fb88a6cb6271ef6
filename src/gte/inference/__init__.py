"""Loading a saved model, and predicting with any image."""
