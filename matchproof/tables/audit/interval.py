"""Closed intervals of rationals. Each operation gives its exact range."""

from dataclasses import dataclass
from fractions import Fraction

from matchproof.tables.audit.budget import spend
from matchproof.theory.language.spelling import ExpressionError

MAX_DIGITS = 2_000


@dataclass(frozen=True)
class Interval:
    low: Fraction
    high: Fraction

    def __post_init__(self) -> None:
        digits = 0.302 * max(map(int.bit_length, (*self.low.as_integer_ratio(), *self.high.as_integer_ratio())))
        if digits > MAX_DIGITS:
            raise ExpressionError(f"the arithmetic needs numbers of over {MAX_DIGITS:,} digits; check it in parts")
        spend(1 + int(digits) // 50)

    @classmethod
    def around(cls, centre: Fraction, slack: Fraction | int = 0) -> "Interval":
        return cls(centre - slack, centre + slack)

    @property
    def width(self) -> Fraction:
        return self.high - self.low

    @property
    def centre(self) -> Fraction:
        return (self.low + self.high) / 2

    def __add__(self, other: "Interval") -> "Interval":
        return Interval(self.low + other.low, self.high + other.high)

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)

    def __sub__(self, other: "Interval") -> "Interval":
        return self + -other

    def __mul__(self, other: "Interval") -> "Interval":
        corners = [x * y for x in (self.low, self.high) for y in (other.low, other.high)]
        return Interval(min(corners), max(corners))

    def __truediv__(self, other: "Interval") -> "Interval":
        if other.low <= 0 <= other.high:
            raise ZeroDivisionError
        return self * Interval(1 / other.high, 1 / other.low)

    def __abs__(self) -> "Interval":
        return Interval(max(self.low, -self.high, Fraction(0)), max(-self.low, self.high))
