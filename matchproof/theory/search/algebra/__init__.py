"""Polynomials and their reduction by equations. Nothing here knows a context."""
