"""Irrational roots that a counterexample may hold."""

from typing import Any

from flint import fmpq_poly


def radicals(factor: Any) -> list[Any]:
    """The real roots of a quadratic, or of a cubic that is a shifted cube."""
    if factor.degree() > 3:
        return []
    import sympy as sp

    n = factor.degree()
    shift = -factor[n - 1] / (n * factor[n])
    centred = factor(fmpq_poly([shift, 1]))
    power = sp.Rational(str(-centred[0] / centred[n]))
    if n == 3:
        return [sp.Rational(str(shift)) + sp.sign(power) * sp.cbrt(abs(power))] if centred[1] == 0 else []
    return [sp.Rational(str(shift)) + side * sp.sqrt(power) for side in (1, -1)] if power > 0 else []
