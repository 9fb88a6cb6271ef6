"""Reading datasets, and the files that `prepare` makes of them."""
