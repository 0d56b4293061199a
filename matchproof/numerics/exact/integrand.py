"""Functions of independent standard normal variables: where they are defined, how they grow, and their integrals.

A sign is known only if it is the same everywhere. So whatever is built here is defined everywhere, and is continuous
if it can be integrated.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from flint import acb, arb, ctx, fmpq

from matchproof.numerics.exact.duals import Dual
from matchproof.numerics.exact.elementary import ball
from matchproof.numerics.exact.envelope import ZERO, Envelope
from matchproof.numerics.exact.field import Extension, Matrix, Number, Undecided
from matchproof.numerics.exact.polynomial import Polynomial, known
from matchproof.theory.rationals import to_fraction

PRECISION, ACCURACY = 96, 44
MAX_EVALUATIONS = 6_000
# How far out, in standard deviations, the integral may be cut off.
RADII = (12, 16, 24, 32, 48, 64, 96, 128)

# A value from those of the parts. If `analytic` is set, it must be infinite on a ball that holds a kink or a cut.
Rule = Callable[..., acb]


@dataclass(frozen=True, eq=False)
class Integrand:
    """f ≤ `above` and −f ≤ `below`. If 1/|f| ≤ `inverse`, one of those two is zero, so f has one sign.

    With no rule it is one of the variables, or an entry of a random frame.
    """

    above: Envelope
    below: Envelope
    inverse: Envelope | None = None
    rule: Rule | None = None
    parts: tuple[Integrand, ...] = field(default=(), repr=False)

    @staticmethod
    def variable() -> Integrand:
        r = Envelope.of([(1, arb(1))])
        return Integrand(r, r)

    @staticmethod
    def bounded() -> Integrand:
        one = Envelope.of([(0, arb(1))])
        return Integrand(one, one)

    @staticmethod
    def between(low: arb, high: arb) -> Integrand:
        """A variable that stays in an interval."""
        whole = Integrand.of(low.union(high))
        # A ball is a little wider than its ends.
        return Integrand(ZERO if high <= 0 else whole.above, ZERO if low >= 0 else whole.below, whole.inverse)

    @staticmethod
    def unintegrable(above: Envelope, below: Envelope = ZERO) -> Integrand:
        """A function that is known only by its bounds. It counts as one of several variables."""
        return Integrand(above, below, parts=(Integrand.variable(), Integrand.variable()))

    @staticmethod
    def largest_eigenvalue(a: Matrix) -> Integrand:
        """That of a symmetric matrix, which lies between its first entry and the sum of the sizes of all."""
        entries = [Integrand.of(known(x)) for x in a.flat]
        return Integrand.unintegrable(sum((x.size for x in entries), ZERO), entries[0].below)

    @staticmethod
    def of(x: Number) -> Integrand:
        if isinstance(x, Integrand):
            return x
        if not (value := ball(x)).is_finite():
            raise Undecided("a factor of an integrand has no finite enclosure")
        above, below = (ZERO if side <= 0 else Envelope.of([(0, side.abs_upper())]) for side in (value, -value))
        inverse = Envelope.of([(0, 1 / value.abs_lower())]) if value > 0 or value < 0 else None
        return Integrand(above, below, inverse, lambda analytic: acb(value))

    @property
    def size(self) -> Envelope:
        return self.above | self.below

    def __neg__(self) -> Integrand:
        return Integrand(self.below, self.above, self.inverse, _entire(operator.neg), (self,))

    def __add__(self, other: Any) -> Number:
        if isinstance(other, Dual | Polynomial):
            return NotImplemented
        if isinstance(other, fmpq) and other == 0:
            return self
        other = self.of(other)
        above, below = self.above + other.above, self.below + other.below
        inverse = None if above and below else _least(self.inverse, other.inverse)
        return Integrand(above, below, inverse, _entire(operator.add), (self, other))

    def __mul__(self, other: Any) -> Number:
        if isinstance(other, Dual | Polynomial):
            return NotImplemented
        if isinstance(other, fmpq) and other in (0, 1):
            return self if other == 1 else other
        a, b = self, self.of(other)
        above = a.above * b.above | a.below * b.below
        below = ZERO if a is b else a.above * b.below | a.below * b.above
        return Integrand(above, below, a.inverse and b.inverse and a.inverse * b.inverse, _entire(operator.mul), (a, b))

    def __rtruediv__(self, other: Any) -> Number:
        if self.inverse is None:
            raise Undecided("a divisor may come near zero")
        above, below = (ZERO, self.inverse) if self.below else (self.inverse, ZERO)
        return Integrand(above, below, self.size, _entire(lambda x: 1 / x), (self,)) * other

    def __truediv__(self, other: Any) -> Number:
        return self * (fmpq(1) / other)

    def __sub__(self, other: Any) -> Integrand:
        return self + -other

    def __rsub__(self, other: Any) -> Integrand:
        return -self + other

    __radd__, __rmul__ = __add__, __mul__


def _entire(function: Callable[..., acb]) -> Rule:
    """The rule of an entire or meromorphic function: at a pole its ball is infinite anyway."""
    return lambda *values, analytic: function(*values)


def _least(*bounds: Envelope | None) -> Envelope | None:
    return min((bound for bound in bounds if bound is not None), key=lambda bound: bound.rate, default=None)


class Integrands(Extension):
    def varies(self, x: Number) -> bool:
        return isinstance(x, Integrand)

    def sign(self, x: Number) -> int:
        if not self.varies(x):
            return self.outer.sign(x)
        if x.inverse is None:
            raise Undecided("the sign of a random value is not known")
        return -1 if x.below else 1

    def absolute(self, x: Number) -> Number:
        return Integrand(x.size, ZERO, x.inverse, acb.real_abs, (x,)) if self.varies(x) else super().absolute(x)

    def larger(self, a: Number, b: Number) -> Number:
        if not (self.varies(a) or self.varies(b)):
            return super().larger(a, b)
        parts = a, b = Integrand.of(a), Integrand.of(b)
        above, below = a.above | b.above, min(a.below, b.below, key=lambda bound: (bool(bound), bound.rate))
        if above:
            inverse = _least(*(part.inverse for part in parts if not part.below))
        else:
            inverse = a.inverse and b.inverse and a.inverse | b.inverse
        return Integrand(above, below, inverse, acb.real_max, parts)

    def root(self, base: Number, exponent: Number) -> Number:
        if not self.varies(base):
            return super().root(base, exponent)
        if base.below:
            raise Undecided("the base of a power may be negative")
        p = to_fraction(exponent)

        def rule(x: acb, analytic: bool) -> acb:
            # Along the real line the base is never negative, though its ball may reach below zero.
            if analytic or x.real > 0:
                return x.pow(acb(exponent), analytic=analytic)
            return acb(arb(0).union(x.abs_upper() ** arb(exponent)))

        return Integrand(base.above**p, ZERO, base.inverse and base.inverse**p, rule, (base,))

    def power(self, base: Number, exponent: Number) -> Number:
        if not (self.varies(base) or self.varies(exponent)):
            return self.outer.power(base, exponent)
        if isinstance(exponent, fmpq):
            return self.root(base, exponent) if exponent > 0 else fmpq(1) / self.root(base, -exponent)
        return self.exp(exponent * self.log(base))

    def exp(self, x: Number) -> Number:
        if not self.varies(x):
            return self.outer.exp(x)
        return Integrand(x.above.exp(), ZERO, x.below.exp(), _entire(acb.exp), (x,))

    def log(self, x: Number) -> Number:
        if not self.varies(x):
            return self.outer.log(x)
        return Integrand(x.above.log(), x.inverse.log(), None, acb.log, (x,))


def in_order(f: Integrand) -> list[Integrand]:
    """Each part once, and after its own parts."""
    done: dict[Integrand, None] = {}
    stack = [f]
    while stack:
        if waiting := [part for part in stack[-1].parts if part not in done]:
            stack += waiting
        else:
            done[stack.pop()] = None
    return list(done)


def value(steps: list[Integrand], z: acb, analytic: bool) -> acb:
    """The value of the last step, with z for the variable."""
    values: dict[Integrand, acb] = {}
    for step in steps:
        values[step] = step.rule(*(values[part] for part in step.parts), analytic=analytic) if step.rule else z
    return values[steps[-1]]


def mean(f: Integrand, spend: Callable[[int], None]) -> arb:
    """A ball that holds the mean of a function of one variable: Arb's integral, and a bound on the two tails."""
    steps = in_order(f)
    if sum(step.rule is None for step in steps) > 1:
        raise Undecided("a mean that is no polynomial is integrated in one dimension only")

    def weighted(z: acb, analytic: bool) -> acb:
        spend(2 + len(steps) // 2)
        return value(steps, z, analytic) * (-z * z / 2).exp()

    with ctx.workprec(PRECISION):
        # The tolerance sets only how narrow the ball is.
        accuracy, seen = arb(2) ** -ACCURACY, sum(weighted(acb(z), False).abs_upper() for z in range(-4, 5))
        tolerance = accuracy * (seen if seen > 0 else 1)
        tails = {radius: tail for radius in RADII if (tail := f.size.tail(radius)) is not None}
        if radius := next((radius for radius, tail in tails.items() if tail < tolerance), max(tails, default=0)):
            limits = {"rel_tol": accuracy, "abs_tol": tolerance, "eval_limit": MAX_EVALUATIONS, "use_heap": True}
            inside = acb.integral(weighted, -radius, radius, **limits).real / (2 * arb.pi()).sqrt()
            if inside.is_finite():
                return inside + tails[radius].union(-tails[radius])
    raise Undecided("a mean could not be integrated")
