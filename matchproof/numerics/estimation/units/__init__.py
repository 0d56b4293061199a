"""Finds how the units of a model's inputs differ from those that a nuisance was estimated in."""
