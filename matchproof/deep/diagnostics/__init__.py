"""Measurements of a trained encoder. Each streams over batches and leaves the model as it found it."""
