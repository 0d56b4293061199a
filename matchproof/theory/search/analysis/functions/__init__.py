"""Inequalities of classes of functions, and goals that say a function is in such a class."""
