"""Bounds on how fast a function of a standard normal vector z can grow, in r = ‖z‖."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction

from flint import arb

from matchproof.theory.rationals import to_flint

MAX_POWERS = 12


@dataclass(frozen=True)
class Envelope:
    """The function (Σ c·rᵏ)·exp(linear·r + square·r²), with no negative part. With no powers it is zero."""

    powers: dict[Fraction, arb]
    linear: arb = field(default_factory=arb)
    square: arb = field(default_factory=arb)

    @staticmethod
    def of(terms: Iterable[tuple[Fraction | int, arb]], linear: arb | int = 0, square: arb | int = 0) -> Envelope:
        powers: dict[Fraction, arb] = {}
        for k, c in terms:
            if not c.is_zero():
                powers[Fraction(k)] = powers.get(Fraction(k), arb(0)) + c
        if len(powers) > MAX_POWERS:
            # rᵏ ≤ 1 + rⁿ for k ≤ n.
            powers = dict.fromkeys((Fraction(0), max(powers)), sum(powers.values(), arb(0)))
        return Envelope(powers, arb(linear), arb(square))

    def __bool__(self) -> bool:
        return bool(self.powers)

    @property
    def rate(self) -> tuple[float, float, Fraction]:
        """A key that orders envelopes by growth. It serves only to choose between two that both hold."""
        return float(self.square), float(self.linear), max(self.powers, default=Fraction(-1))

    def _joined(self, other: Envelope, join: Callable[[arb, arb], arb]) -> Envelope:
        if not (self and other):
            return self or other
        terms = ((k, join(self.powers.get(k, arb(0)), other.powers.get(k, arb(0)))) for k in self.powers | other.powers)
        return Envelope.of(terms, self.linear.max(other.linear), self.square.max(other.square))

    def __add__(self, other: Envelope) -> Envelope:
        return self._joined(other, arb.__add__)

    def __or__(self, other: Envelope) -> Envelope:
        """A bound on the larger of the two."""
        return self._joined(other, arb.max)

    def __mul__(self, other: Envelope) -> Envelope:
        terms = ((j + k, c * d) for j, c in self.powers.items() for k, d in other.powers.items())
        return Envelope.of(terms, self.linear + other.linear, self.square + other.square)

    def __pow__(self, exponent: Fraction) -> Envelope:
        """A bound on its power p > 0. A sum of n terms has (Σ a)ᵖ ≤ max(1, nᵖ⁻¹)·Σ aᵖ."""
        p = arb(to_flint(exponent))
        gain = arb(max(len(self.powers), 1)) ** (p - 1) if exponent > 1 else 1
        terms = ((k * exponent, gain * c.upper() ** p) for k, c in self.powers.items())
        return Envelope.of(terms, self.linear * p, self.square * p)

    def exp(self) -> Envelope:
        if self and not (self.linear == 0 == self.square and max(self.powers) <= 2):
            return UNBOUNDED
        constant, linear, square = arb(0), arb(0), arb(0)
        for k, c in self.powers.items():
            if k <= 1:
                # rᵏ ≤ 1 + r
                constant, linear = constant + c * (k < 1), linear + c * (k > 0)
            elif k < 2:
                # rᵏ ≤ δr² where r²⁻ᵏ ≥ 1/δ. A small δ leaves the mean finite.
                delta = 1 / (100 * (1 + c))
                constant, square = constant + c * delta ** arb(to_flint(k / (k - 2))), square + c * delta
            else:
                square += c
        return Envelope.of([(0, constant.exp())], linear, square)

    def log(self) -> Envelope:
        """A bound on the positive part of its logarithm. Σ c·rᵏ ≤ (Σ c)·(1 + r)ⁿ, and log(1 + r) ≤ r."""
        constant = sum(self.powers.values(), arb(0)).upper().max(arb(1)).log()
        return Envelope.of([(0, constant), (1, to_flint(max(self.powers)) + self.linear), (2, self.square)])

    def at(self, r: int) -> arb:
        polynomial = sum((c * arb(r) ** arb(to_flint(k)) for k, c in self.powers.items()), arb(0))
        return polynomial * (self.linear * r + self.square * r**2).exp()

    @property
    def is_integrable(self) -> bool:
        """Whether it has a mean under the normal density, in any dimension."""
        return not self or (bool(2 * self.square < 1) and self.at(1).is_finite())

    def tail(self, r: int) -> arb | None:
        """A bound on its mean over |z| > r, in one dimension.

        Once the logarithm of envelope × density has slope below −1, the integral beyond is below the value there.
        """
        slope = to_flint(max(self.powers, default=Fraction(0)) / r) + self.linear + (2 * self.square - 1) * r
        return self.at(r) * (-arb(r**2) / 2).exp() if slope < -1 or not self else None


ZERO = Envelope({})
UNBOUNDED = Envelope.of([(0, arb.pos_inf())], 0, arb.pos_inf())
