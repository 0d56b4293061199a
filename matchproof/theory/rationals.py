"""Fractions: Python's, which terms and points hold, and FLINT's, which are fast."""

from fractions import Fraction
from math import floor
from typing import Any

from flint import fmpq


def to_flint(x: Fraction | int) -> Any:
    return fmpq(x.numerator, x.denominator)


def to_fraction(x: Any) -> Fraction:
    return Fraction(int(x.p), int(x.q))


def simplest(low: Fraction, high: Fraction) -> Fraction:
    """The fraction of least denominator in [low, high], by continued fractions."""
    if low <= 0 <= high:
        return Fraction(0)
    if high < 0:
        return -simplest(-high, -low)
    whole = floor(low)
    if whole == low or whole + 1 <= high:
        return Fraction(whole + (whole != low))
    return whole + 1 / simplest(1 / (high - whole), 1 / (low - whole))
