"""Which image a pair is shown in place of its own."""
