"""Performance estimation: inequalities that are linear in values of functions and in inner products."""
