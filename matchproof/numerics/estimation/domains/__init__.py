"""A nuisance from a source and a target that are not paired."""
