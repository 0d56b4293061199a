"""The units of a model's inputs, against those that a nuisance was estimated in."""
