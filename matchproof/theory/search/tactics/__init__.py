"""Tactics chosen by the form of a goal. Those for one operator are in `operations`."""
