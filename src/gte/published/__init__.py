"""The paper's own results: recomputed from its authors' files, and set beside the print."""
