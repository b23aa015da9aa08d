"""FLAME heads: reading the model's file, solving speech in its basis, and exporting the result."""
