"""Image features: extractors, their store, and the search for foils."""
