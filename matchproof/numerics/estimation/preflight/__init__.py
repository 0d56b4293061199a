"""Tests, before any training, whether deltas have directions worth matching."""
