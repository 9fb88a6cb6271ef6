"""The one training loop, and the saved model that it leaves."""
