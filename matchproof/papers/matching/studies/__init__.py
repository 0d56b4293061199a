"""Simulations that set the paper's claims against sampled data and trained networks."""
