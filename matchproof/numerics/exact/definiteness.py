"""Whether a symmetric matrix of irrational numbers is positive semidefinite. Symbols are slow, so balls go first."""

from contextlib import suppress
from fractions import Fraction

import numpy as np
from flint import arb

from matchproof.numerics.exact import elimination, enclosures
from matchproof.numerics.exact.elementary import Elementary, ball
from matchproof.numerics.exact.field import Field, Matrix, NeedsSymbols, Undecided, mapped, multiplied
from matchproof.numerics.exact.rational import RationalField
from matchproof.theory.rationals import to_fraction

# Of the entries of a null vector that is guessed.
MAX_DENOMINATOR = 10**30


def is_positive(field: Field, upper: Matrix, *, strictly: bool) -> bool:
    """Whether the symmetric matrix with this upper triangle is positive semidefinite, or definite."""
    if len(upper) > 1 and any(isinstance(x, Elementary) for x in upper.flat):
        a = np.where(np.tri(len(upper), dtype=bool), upper.T, upper)
        with suppress(Undecided):
            balls = mapped(ball, a)
            with suppress(NeedsSymbols):
                return elimination.has_positive_pivots(RationalField(), balls, strictly=strictly)
            # A tie in an early pivot must not hide a negative eigenvalue.
            if enclosures.eigenvalues(balls)[0] < 0:
                return False
            if _is_definite_off_rational_kernel(field, a, balls):
                return not strictly
    return elimination.has_positive_pivots(field, upper, strictly=strictly)


def _is_definite_off_rational_kernel(field: Field, a: Matrix, balls: Matrix) -> bool:
    """Whether a block P on the diagonal is definite, and other columns are rational combinations of those through it.

    Then A = TᵀPT is semidefinite and singular, as the Hessian of a softmax is. Balls suggest T, and symbols confirm it.
    """
    fast, kept = RationalField(), list[int]()
    for k in range(len(a)):
        with suppress(NeedsSymbols):
            kept += [k] * elimination.has_positive_pivots(fast, balls[np.ix_([*kept, k], [*kept, k])], strictly=True)
    rest = [k for k in range(len(a)) if k not in kept]
    if not (kept and rest):
        return False
    weights = multiplied(elimination.inv(fast, balls[np.ix_(kept, kept)]), balls[np.ix_(kept, rest)])
    if not all(abs(x) < MAX_DENOMINATOR for x in weights.flat):
        return False
    guess = mapped(lambda x: field.number(_simple(x)), weights)
    return elimination.first_nonzero(field, (a[:, rest] - multiplied(a[:, kept], guess)).flat) is None


def _simple(x: arb) -> Fraction:
    # A tiny ball can have an exponent of any length.
    is_tiny = abs(x.mid()) * MAX_DENOMINATOR < 1
    return Fraction(0) if is_tiny else to_fraction(x.mid().fmpq()).limit_denominator(MAX_DENOMINATOR)
