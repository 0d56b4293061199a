"""Exact probability vectors. A `simplex` value is one column of them, and a `stochastic` value has one in each row."""

from fractions import Fraction

import numpy as np

from matchproof.numerics.exact.field import Matrix, mapped

PROBABILITY_TYPES = ("simplex", "stochastic")


def as_rows(kind: str, value: Matrix) -> Matrix:
    """The value with a probability vector in each row. Applied twice, it gives the value back."""
    return value.T if kind == "simplex" else value


def normalised(kind: str, weights: Matrix, hidden: int = 0) -> Matrix:
    """Rational weights, cut off at 0 and scaled to sum 1. With no weight at all, the first entry takes everything.

    At a large size each vector has `hidden` more entries, which are like the last one off the diagonal.
    """
    rows = mapped(lambda x: max(x, Fraction(0)), as_rows(kind, weights))
    for k, row in enumerate(rows):
        row[0] += not row.any()
        row /= row.sum() + (hidden and hidden * row[-1 - (k == len(row) - 1)])
    return as_rows(kind, rows)


def on_grid(kind: str, value: Matrix, denominator: int) -> Matrix:
    """The probabilities as multiples of 1/denominator. Partial sums are rounded, so zeros and the total are kept."""
    ends = mapped(lambda x: Fraction(round(x * denominator), denominator), as_rows(kind, value).cumsum(axis=1))
    ends[:, -1] = Fraction(1)
    return as_rows(kind, np.diff(ends, axis=1, prepend=0))


def balanced(kind: str, value: Matrix) -> Matrix:
    """The value with the largest entry of each vector changed so that the sum is 1."""
    rows = as_rows(kind, value).copy()
    for row in rows:
        row[row.argmax()] += 1 - row.sum()
    return as_rows(kind, rows)
