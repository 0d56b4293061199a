"""Repeats a forward pass with a displacement: from the same inputs, the same random draws and the same state."""
