"""Interval arithmetic with proofs: rational bounds on a constant, or on a term whose unknowns lie in intervals."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache, reduce

from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, scalar
from matchproof.theory.library import elementary, inference
from matchproof.theory.library.elementary import Exponential, exp, exp_positive, log, number
from matchproof.theory.library.inference import added, multiple, plus_zeros, scaled, times
from matchproof.theory.library.lemmas import lemma
from matchproof.theory.search.fuel import Fuel

DIGITS = (2, 5, 11)
DEGREES = (3, 7, 13)
MAX_EXPONENT = 2000


class _Unbounded(Exception):
    """The term has no bound of this kind."""


@dataclass(frozen=True)
class Floor:
    """term − value ≥ 0, and how to prove it."""

    term: Poly
    value: Fraction
    prove: Callable[[], Theorem]

    @staticmethod
    def of(theorem: Theorem) -> Floor:
        c = theorem.poly.terms.get(((), ()), Fraction(0))
        return Floor(theorem.poly - scalar(c), -c, lambda: theorem)

    @cached_property
    def theorem(self) -> Theorem:
        return self.prove()

    def __add__(self, other: Floor) -> Floor:
        return Floor(self.term + other.term, self.value + other.value, lambda: added([self.theorem, other.theorem]))

    def lowered(self, value: Fraction) -> Floor:
        """The weaker bound by a smaller value."""
        gap = self.value - value
        return Floor(self.term, value, lambda: added([self.theorem, number(gap)])) if gap else self

    def rounded(self, digits: int) -> Floor:
        return self.lowered(_rounded_down(self.value, digits))


@dataclass(frozen=True)
class Enclosure:
    """Bounds below a term, and below its negative."""

    low: Floor
    high: Floor

    @staticmethod
    def of_number(c: Fraction) -> Enclosure:
        return Enclosure(*(Floor(scalar(x), x, lambda: number(0)) for x in (c, -c)))

    def __neg__(self) -> Enclosure:
        return Enclosure(self.high, self.low)

    def __add__(self, other: Enclosure) -> Enclosure:
        return Enclosure(self.low + other.low, self.high + other.high)

    def __mul__(self, other: Enclosure) -> Enclosure:
        return Enclosure(self._below_product(other), (-self)._below_product(other))

    def below_multiple(self, c: Fraction) -> Floor:
        side = self.low if c > 0 else self.high
        return Floor(side.term * abs(c), side.value * abs(c), lambda: scaled(abs(c), side.theorem) if c else number(0))

    def _below_product(self, other: Enclosure) -> Floor:
        def floor(x: Enclosure, y: Enclosure) -> Floor:
            """XY ≥ bX + aY − ab, since (X − a)(Y − b) ≥ 0."""
            a, b = x.low.value, y.low.value
            linear = x.below_multiple(b) + y.below_multiple(a)
            term = x.low.term * y.low.term
            return Floor(
                term, linear.value - a * b, lambda: added([times(x.low.theorem, y.low.theorem), linear.theorem])
            )

        return max(floor(self, other), floor(-self, -other), key=lambda each: each.value)


def _rounded_down(x: Fraction, digits: int) -> Fraction:
    """The number to so many significant digits."""
    size = math.floor(math.log10(abs(x.numerator)) - math.log10(x.denominator)) if x else 0
    step = Fraction(10) ** (size - digits)
    return math.floor(x / step) * step


@lru_cache(maxsize=256)
def _exp_of_number(r: Fraction, digits: int) -> Enclosure:
    """Tₙ(r) ≤ eʳ ≤ 1/Tₙ(−r), where Tₙ is the series to an odd degree."""
    if abs(r) > MAX_EXPONENT:
        raise _Unbounded
    accurate = (n for n in DEGREES if abs(r) <= 1 and 4 * abs(r) ** (n + 1) * 10**digits < math.factorial(n + 1))
    if (n := next(accurate, None)) is None:
        return _squared(r / 2, digits)
    below, above = (elementary.taylor_polynomial(scalar(x), n).constant or Fraction(0) for x in (r, -r))
    x = scalar(r)

    def taylor(c: Fraction) -> Theorem:
        return elementary.taylor(number(abs(c)), 1 if c > 0 else -1, n)

    def low() -> Theorem:
        cancels = (Exponential.itself(x) * Exponential.itself(-x)).equation
        zeros = [multiple(cancels, -below), multiple(Exponential.of_zero().equation, below)]
        return plus_zeros(times(exp_positive(x), taylor(r)), zeros)

    floor = Floor(exp(x), below, low)
    ceiling = Floor(-exp(x), -1 / above, lambda: scaled(1 / above, taylor(-r)))
    return Enclosure(floor.rounded(digits), ceiling.rounded(digits))


def _squared(half: Fraction, digits: int) -> Enclosure:
    """Bounds on exp(2·half), as the square of exp(half)."""
    root, x = _exp_of_number(half, digits + 1), scalar(half)

    def side(floor: Floor, sign: int) -> Floor:
        def prove() -> Theorem:
            return plus_zeros(floor.theorem, [multiple((Exponential.itself(x) ** 2).equation, sign)])

        return Floor(exp(x * 2) * sign, floor.value, prove).rounded(digits)

    square = root * root
    return Enclosure(side(square.low, 1), side(square.high, -1))


def _exp(atom: Atom, argument: Enclosure, digits: int) -> Enclosure:
    def side(floor: Floor, sign: int) -> Floor:
        floor = floor.rounded(digits + 2)
        end, ends = floor.value * sign, [scalar(floor.value * sign), atom.args[0]][::sign]
        bounds = _exp_of_number(end, digits)
        rise = Floor(
            exp(ends[1]) - exp(ends[0]),
            Fraction(0),
            lambda: lemma("exp-monotone", ends, [inference.weakened(floor.theorem)]),
        )
        found = bounds.low if sign > 0 else bounds.high
        return found + rise if rise.term.terms else found

    return Enclosure(side(argument.low, 1), side(argument.high, -1))


def _positive(argument: Enclosure) -> Callable[[], Theorem]:
    if argument.low.value <= 0:
        raise _Unbounded
    return lambda: argument.low.lowered(Fraction(0)).theorem


def _log(atom: Atom, argument: Enclosure, digits: int) -> Enclosure:
    positive = _positive(argument)

    def side(floor: Floor, sign: int) -> Floor:
        # The argument is compared with exp(c).
        end = floor.value * sign
        guess = sign * (math.log(end.numerator) - math.log(end.denominator))
        c = Fraction(math.floor(guess * 10**digits - 0.1), 10**digits) * sign
        power = _exp_of_number(c, digits + 2)
        gap = floor + (power.high if sign > 0 else power.low)
        if gap.value < 0:
            raise _Unbounded

        def prove() -> Theorem:
            low = exp_positive(scalar(c)) if sign > 0 else positive()
            rise = elementary.log_rises(low, gap.lowered(Fraction(0)).theorem)
            return plus_zeros(rise, [multiple(elementary.log_of_exp(scalar(c)), sign)])

        return Floor(log(atom.args[0]) * sign, c * sign, prove)

    return Enclosure(side(argument.low, 1), side(argument.high, -1))


def _root(atom: Atom, argument: Enclosure, digits: int) -> Enclosure:
    positive, k = _positive(argument), atom.detail

    def side(floor: Floor, sign: int) -> Floor:
        c = abs(_rounded_down(Fraction(sign * float(abs(floor.value)) ** (1 / k) * (1 - sign * 1e-14)), digits))

        def prove() -> Theorem:
            level, power = inference.parts(rules.root(inference.weakened(positive()), k))
            powers = plus_zeros(floor.lowered(c**k * sign).theorem, [multiple(power, sign)])
            larger, smaller = (level, number(c))[::sign]
            return inference.from_powers(larger, smaller.poly, k, powers)

        return Floor(atom.poly * sign, c * sign, prove)

    return Enclosure(side(argument.low, 1), side(argument.high, -1))


def _inverse(atom: Atom, argument: Enclosure, digits: int) -> Enclosure:
    positive = _positive(argument)

    def side(floor: Floor, sign: int) -> Floor:
        def prove() -> Theorem:
            c, cancels = 1 / abs(floor.value), fact("inverse", atom.args, [elementary.nonzero(positive())])
            gap = scaled(c, times(inference.reciprocal(positive()), floor.theorem))
            return plus_zeros(gap, [multiple(cancels, c * sign)])

        return Floor(atom.poly * sign, -1 / floor.value, prove).rounded(digits)

    return Enclosure(side(argument.high, 1), side(argument.low, -1))


def _pi(digits: int) -> Enclosure:
    return Enclosure(*(Floor.of(bound).rounded(digits) for bound in inference.parts(fact("pi", [], []))))


_FUNCTIONS = {"exp": _exp, "log": _log, "root": _root, "inv": _inverse}


def enclose(poly: Poly, box: Mapping[Atom, Enclosure], digits: int, fuel: Fuel) -> Enclosure | None:
    """Bounds on a term whose unknowns lie in the box, with each function bounded to so many digits."""
    found = dict(box)

    def of_atom(atom: Atom) -> Enclosure:
        if atom not in found:
            if atom.op != "pi" and atom.op not in _FUNCTIONS:
                raise _Unbounded
            fuel.burn(25)
            found[atom] = _pi(digits) if atom.op == "pi" else _FUNCTIONS[atom.op](atom, of_poly(atom.args[0]), digits)
        return found[atom]

    def of_term(scalars: tuple[Atom, ...], c: Fraction) -> Enclosure:
        fuel.burn(1 + 4 * len(scalars))
        if not scalars:
            return Enclosure.of_number(c)
        whole = reduce(Enclosure.__mul__, map(of_atom, scalars))
        return Enclosure(whole.below_multiple(c), whole.below_multiple(-c))

    def of_poly(part: Poly) -> Enclosure:
        terms = [of_term(scalars, c) for (scalars, _), c in part.terms.items()]
        return reduce(Enclosure.__add__, terms) if terms else Enclosure.of_number(Fraction(0))

    try:
        return of_poly(poly)
    except (_Unbounded, OverflowError):
        return None


def positive(
    poly: Poly, box: Mapping[Atom, Enclosure], fuel: Fuel, precisions: tuple[int, ...] = DIGITS
) -> Floor | None:
    """poly > 0, if an enclosure shows it."""
    for digits in precisions:
        if (found := enclose(poly, box, digits, fuel)) and found.low.value > 0:
            return found.low.lowered(Fraction(0))
    return None
