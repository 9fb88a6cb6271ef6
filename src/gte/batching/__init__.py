"""From prepared pairs to tensors."""
