"""Checks that two tables hold the same samples and features, in the same order."""
