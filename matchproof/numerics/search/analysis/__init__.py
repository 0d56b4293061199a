"""Proposes functions, sequences and laws for a point. Nothing here is trusted: each point is judged exactly."""
