"""One file per architecture. Each defines `Model` and its `Settings`."""
