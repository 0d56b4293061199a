"""Dual numbers: a value at a point, with its slopes there.

A dual number stands for a function of every coordinate of the point, whichever slopes it carries. It has a sign only if
its value is not zero, so an evaluation takes the same branches all around the point. Whatever is built here is thus
defined near the point and, unless it is marked as kinked, Fréchet differentiable at it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from operator import neg
from typing import Any

from flint import fmpq

from matchproof.numerics.exact.field import Extension, Field, Number, Undecided, is_plain_zero
from matchproof.numerics.exact.polynomial import Polynomial, terms_of

Slopes = Mapping[int, Number]


class Dual:
    """`slopes` holds the derivative along each numbered direction, or lacks it if it is zero.

    The value and the slopes may be dual numbers of a lower `level`, which belong to an enclosing derivative.
    One that `is_kinked` is known only to move by O(distance from the point), and its slopes mean nothing.
    """

    __slots__ = ("is_kinked", "level", "slopes", "value")

    def __init__(self, level: int, value: Number, slopes: Slopes, is_kinked: bool = False) -> None:
        self.level, self.value, self.slopes, self.is_kinked = level, value, slopes, is_kinked

    def through(self, value: Number, slope: Number) -> Dual:
        """A smooth function of this number, from that function's value and slope."""
        return Dual(self.level, value, _scaled(self.slopes, slope), self.is_kinked)

    def mapped(self, linear: Callable[[Number], Number]) -> Dual:
        return Dual(self.level, linear(self.value), {k: linear(x) for k, x in self.slopes.items()}, self.is_kinked)

    def __add__(self, other: Any) -> Number:
        if isinstance(other, Polynomial) or _level(other) > self.level:
            return other + self
        if _level(other) < self.level:
            return Dual(self.level, self.value + other, self.slopes, self.is_kinked)
        slopes = _added(self.slopes, other.slopes)
        return Dual(self.level, self.value + other.value, slopes, self.is_kinked or other.is_kinked)

    def __mul__(self, other: Any) -> Number:
        if isinstance(other, Polynomial) or _level(other) > self.level:
            return other * self
        if _level(other) < self.level:
            return other if is_plain_zero(other) else self.through(self.value * other, other)
        slopes = _added(_scaled(self.slopes, other.value), _scaled(other.slopes, self.value))
        # A factor that vanishes at the point smooths a kink in the other.
        is_kinked = any(a.is_kinked and not is_plain_zero(b.value) for a, b in ((self, other), (other, self)))
        return Dual(self.level, self.value * other.value, slopes, is_kinked)

    def __neg__(self) -> Dual:
        return self.mapped(neg)

    def __sub__(self, other: Any) -> Number:
        return self + -other

    def __rsub__(self, other: Any) -> Number:
        return -self + other

    def __truediv__(self, other: Any) -> Number:
        return self * (fmpq(1) / other)

    def __rtruediv__(self, other: Any) -> Number:
        inverse = fmpq(1) / self.value
        return self.through(inverse, -inverse * inverse) * other

    __radd__, __rmul__ = __add__, __mul__


def _level(x: Number) -> int:
    return x.level if isinstance(x, Dual) else 0


def _scaled(slopes: Slopes, factor: Number) -> Slopes:
    return {} if is_plain_zero(factor) else {k: x * factor for k, x in slopes.items()}


def _added(a: Slopes, b: Slopes) -> Slopes:
    return {**a, **{k: a[k] + x if k in a else x for k, x in b.items()}} if a and b else a or b


def moves(x: Number) -> bool:
    """Whether a number depends on the variable of a derivative."""
    return any(isinstance(c, Dual) for c in terms_of(x).values())


class Duals(Extension):
    def __init__(self, outer: Field, level: int) -> None:
        super().__init__(outer)
        self.level = level

    def varies(self, x: Number) -> bool:
        return _level(x) == self.level

    def moving(self, value: Number, slopes: Slopes | None = None) -> Dual:
        """A function with this value. With no slope it is still no constant, as x² is not at 0."""
        return Dual(self.level, value, slopes or {})

    def kinked(self, value: Number) -> Dual:
        return Dual(self.level, value, {}, is_kinked=True)

    def value(self, x: Number) -> Number:
        return x.value if self.varies(x) else x

    def slope(self, x: Number, direction: int) -> Number:
        if self.varies(x) and x.is_kinked:
            raise Undecided("a function may have a kink at the point")
        return x.slopes.get(direction, fmpq(0)) if self.varies(x) else fmpq(0)

    def sign(self, x: Number) -> int:
        if not (sign := self.outer.sign(self.value(x))) and self.varies(x):
            raise Undecided("a sign may change at the point of a derivative")
        return sign

    def larger(self, a: Number, b: Number) -> Number:
        if not (self.varies(a) or self.varies(b)):
            return self.outer.larger(a, b)
        sign = self.outer.sign(self.value(b) - self.value(a))
        return b if sign > 0 else a if sign else self.kinked(self.value(a))

    def absolute(self, x: Number) -> Number:
        return self.larger(x, -x) if self.varies(x) else self.outer.absolute(x)

    def root(self, base: Number, exponent: Number) -> Number:
        return super().root(base, exponent) if self.varies(base) else self.outer.root(base, exponent)

    def power(self, base: Number, exponent: Number) -> Number:
        if self.varies(exponent):
            return self.exp(exponent * self.log(base))
        value = self.outer.power(self.value(base), exponent)
        return base.through(value, value * exponent / base.value) if self.varies(base) else value

    def exp(self, x: Number) -> Number:
        value = self.outer.exp(self.value(x))
        return x.through(value, value) if self.varies(x) else value

    def log(self, x: Number) -> Number:
        value = self.outer.log(self.value(x))
        return x.through(value, fmpq(1) / x.value) if self.varies(x) else value
