"""Solves in floats for a finite law at which a claim fails. Nothing here is trusted: each point is judged exactly."""
