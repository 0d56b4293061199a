"""Scalar goals with sums and maxima over positions, reduced step by step to scalar goals about a general term."""
