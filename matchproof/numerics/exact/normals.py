"""Means as integrals over independent normal coordinates: their values, and proofs that they have none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from flint import fmpq

from matchproof.numerics.exact import integrand
from matchproof.numerics.exact.duals import Dual, Duals
from matchproof.numerics.exact.field import (
    Diverges,
    Field,
    Matrix,
    NeedsSymbols,
    Number,
    Undecided,
    Undefined,
    Unsettled,
    filled,
    mapped,
)
from matchproof.numerics.exact.integrand import Integrand, Integrands
from matchproof.numerics.exact.polynomial import Polynomial, terms_of
from matchproof.numerics.exact.scope import Scope
from matchproof.numerics.exact.sweep import Sweep
from matchproof.theory.tree import Expr

# Along how many coordinates, and beside how many places on each, a mean is tested for divergence.
MAX_DIRECTIONS, MAX_PLACES = 3, 12


def _of_integrands(field: Field) -> Field:
    """The field with functions of normal variables in it. A dual number holds such functions, and never the reverse."""
    return Duals(_of_integrands(field.outer), field.level) if isinstance(field, Duals) else Integrands(field)


def as_integrand(scope: Scope, body: Expr) -> Matrix:
    before = scope.meter.spent
    try:
        return scope.value(body)
    finally:
        scope.meter.spend_on_balls(20 * (scope.meter.spent - before))


def is_integrable(f: Matrix) -> bool:
    def has_mean(x: Number) -> bool:
        if isinstance(x, Polynomial | Dual):
            return all(map(has_mean, (x.value, *x.slopes.values()) if isinstance(x, Dual) else x.terms.values()))
        return not isinstance(x, Integrand) or x.size.is_integrable

    return all(map(has_mean, f.flat))


def integrated(at: Scope, f: Matrix) -> Matrix:
    def of_entry(x: Number) -> Number:
        if isinstance(x, Polynomial | Dual):
            return x.mapped(of_entry)
        return at.number(integrand.mean(x, at.meter.spend_on_balls)) if isinstance(x, Integrand) else x

    return mapped(of_entry, f)


@dataclass(frozen=True)
class Normals:
    """The normal laws of a mean, as centre + Σ uₖ·directionₖ with independent scalars uₖ ~ N(0, varianceₖ > 0)."""

    at: Scope
    node: Expr
    centres: dict[str, Matrix]
    coordinates: list[tuple[str, Matrix, Number]]

    @staticmethod
    def of(at: Scope, node: Expr, given: Sequence[list[Matrix]]) -> Normals:
        """The coordinates of the laws, by elimination of each covariance, where a zero pivot has a zero row."""
        centres, coordinates = {}, []
        for law, values in zip(node.args[1:], given, strict=True):
            if law.op == "normal":
                centres[law.value.name], rest = values
                for k in range(len(rest)):
                    if at.sign(variance := rest[k, k]):
                        direction = rest[:, [k]] * filled(1, 1, at.number(1) / variance)
                        coordinates.append((law.value.name, direction, variance))
                        rest = rest - direction * rest[[k]]
        return Normals(at, node, centres, coordinates)

    @property
    def frames(self) -> list[Expr]:
        return [law for law in self.node.args[1:] if law.op == "haar"]

    def _scope(self, u: Sequence[Number], field: Field | None = None, frames: dict[str, Matrix] | None = None) -> Scope:
        values = dict(self.centres)
        for (name, direction, _), scalar in zip(self.coordinates, u, strict=True):
            values[name] = values[name] + direction * filled(1, 1, scalar)
        return self.at.binding(values | (frames or {}), field)

    def mean(self) -> Matrix:
        at, body = self.at, self.node.args[0]
        if not (self.coordinates or self.frames):
            return self._scope([]).value(body)
        try:
            f = self.integrand()
        except NeedsSymbols:
            raise
        except Undecided:
            f = None
        if f is None or not is_integrable(f):
            for k in range(0 if self.frames else min(len(self.coordinates), MAX_DIRECTIONS)):
                self._refuse_divergence(k)
            raise Unsettled("a mean is not known to exist")
        if self.frames:
            raise Undecided("a Haar mean that is no polynomial is not integrated")
        return integrated(at, f)

    def integrand(self) -> Matrix:
        field, half = self.at.field, self.at.number(Fraction(1, 2))
        u = [Integrand.variable() * field.power(variance, half) for _, _, variance in self.coordinates]
        frames = {
            law.value.name: mapped(lambda _: Integrand.bounded(), filled(*self.at.dims(law.dims), None))
            for law in self.frames
        }
        self.at.meter.spend_on_balls(20 * len(u) ** 2)
        return as_integrand(self._scope(u, _of_integrands(field), frames), self.node.args[0])

    def _along(self, k: int, value: Number, field: Field | None = None) -> Scope:
        """The scope in which coordinate k has this value, and the others are unknowns."""
        one = self.at.number(1)
        others = (Polynomial({((self.at.depth, "", j, 0),): one}) for j in range(len(self.coordinates)))
        return self._scope([value if j == k else other for j, other in enumerate(others)], field)

    def _refuse_divergence(self, k: int) -> None:
        """Raises Undefined if the body is undefined on an interval of coordinate k, or is not integrable along it.

        As a polynomial in the other coordinates, it is integrable only if each of its coefficients is.
        """
        field, variance = self.at.field, self.coordinates[k][2]
        for place in (*self._places(k), None):
            for side in (1, -1):
                try:
                    with field.infinity() as t:
                        # If |f|·density ≥ c/|u − place|, or ≥ c/|u| far out, then its integral is infinite.
                        u = t * side if place is None else place + side / t
                        f = self._along(k, u).value(self.node.args[0])
                        weight = t * field.exp(-t * t / (variance * 2)) if place is None else 1 / t
                        if any(stays_off_zero(field, c * weight) for x in f.flat for c in terms_of(x).values()):
                            raise Diverges("a mean is infinite or does not exist")
                except NeedsSymbols:
                    raise
                except Undecided:
                    continue

    def _places(self, k: int) -> list[fmpq]:
        """Rational values of coordinate k at which some part of the body vanishes, and values between such."""
        sweep, places = Sweep(self.at.field, self.at.depth), []
        with suppress(Undecided):
            for place in sweep:
                places += [place.value] * isinstance(place.value, fmpq)
                scope = self._along(k, sweep.variable, sweep)
                for c in parts_of(scope, self.node.args[0]):
                    sweep.sign(c)
        return places[:MAX_PLACES]


def parts_of(at: Scope, body: Expr) -> Iterator[Number]:
    """The coefficients of those parts of the body that have a value in the scope."""
    for part in body.walk():
        if part.shape and part.free <= at.values.keys():
            with suppress(Undecided, Undefined):
                yield from (c for x in at.value(part).flat for c in terms_of(x).values())


def stays_off_zero(field: Field, x: Number) -> bool:
    try:
        return bool(field.sign(x)) and field.limit(field.number(1) / x) is not None
    except Undefined:
        return False
