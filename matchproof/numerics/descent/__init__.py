"""Descent on a claim's margin in floating point. It only suggests points; the exact evaluator judges them."""
