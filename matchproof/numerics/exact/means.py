"""Exact means: moments for a polynomial, and for anything else a certified integral, or a proof that there is none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from math import inf

from flint import fmpq

from matchproof.numerics.exact import integrand, moments
from matchproof.numerics.exact.duals import moves
from matchproof.numerics.exact.field import (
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
from matchproof.numerics.exact.polynomial import Monomial, Polynomial, terms_of
from matchproof.numerics.exact.scope import Scope
from matchproof.numerics.exact.sweep import Sweep
from matchproof.theory.operators.degrees import order_of_mean
from matchproof.theory.tree import LAWS, Expr

# Along how many coordinates, and beside how many places on each, a mean is tested for divergence.
MAX_DIRECTIONS, MAX_PLACES = 3, 12


def parameters(at: Scope, law: Expr) -> list[Matrix]:
    """The mean and covariance of a normal law; nothing for a Haar law."""
    if law.op not in LAWS:
        raise Undecided(f"the law '{law.op}' is not evaluated here")
    values = [at.value(arg) for arg in law.args]
    if values and not at.holds(Expr("is_psd", law.args[1:])):
        raise Undefined(f"the covariance of {law.value.name} is not positive semidefinite")
    return values


def mean(at: Scope, node: Expr) -> Matrix:
    given = [parameters(at, law) for law in node.args[1:]]
    try:
        return of_polynomial(at, node, given)
    except Undecided as error:
        # The mean of a polynomial exists, even where it is too large to find.
        if isinstance(error, NeedsSymbols) or order_of_mean(node) < inf:
            raise
    if any(moves(x) for name in node.free for x in at.values[name].flat):
        raise Undecided("a mean that is no polynomial is not differentiated")
    return _Normals.of(at, node, given).mean()


def of_polynomial(at: Scope, node: Expr, given: Sequence[list[Matrix]]) -> Matrix:
    """The mean of a polynomial, from moments. `given` holds the parameters of each law."""
    body, laws = node.args[0], {law.value.name: (law, values) for law, values in zip(node.args[1:], given, strict=True)}
    memos: dict[str, dict[tuple[int, ...], Number]] = {name: {(): at.number(1)} for name in laws}

    def moment(name: str, monomial: Monomial) -> Number:
        entries = tuple((i, j) for depth, owner, i, j in monomial if (depth, owner) == (at.depth, name))
        law, values = laws[name]
        if law.op == "normal":
            return moments.gaussian(tuple(i for i, _ in entries), values[0], values[1], memos[name])
        return at.number(moments.haar(entries, at.dims(law.dims)[0]) if entries else 1)

    def integrate(x: Number) -> Number:
        total = at.number(0)
        at.meter.spent += 3 * len(terms_of(x))
        for monomial, term in terms_of(x).items():
            for name in laws:
                term = term * moment(name, monomial)
            outer = tuple(unknown for unknown in monomial if unknown[0] != at.depth)
            total = (Polynomial({outer: term}) if outer else term) + total
        return total

    return mapped(integrate, at.generic(*(law.value for law in node.args[1:])).value(body))


@dataclass(frozen=True)
class _Normals:
    """The normal laws of a mean, as centre + Σ uₖ·directionₖ with independent scalars uₖ ~ N(0, varianceₖ > 0)."""

    at: Scope
    node: Expr
    centres: dict[str, Matrix]
    coordinates: list[tuple[str, Matrix, Number]]

    @staticmethod
    def of(at: Scope, node: Expr, given: Sequence[list[Matrix]]) -> _Normals:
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
        return _Normals(at, node, centres, coordinates)

    @property
    def _frames(self) -> list[Expr]:
        return [law for law in self.node.args[1:] if law.op == "haar"]

    def _scope(self, u: Sequence[Number], field: Field | None = None, frames: dict[str, Matrix] | None = None) -> Scope:
        values = dict(self.centres)
        for (name, direction, _), scalar in zip(self.coordinates, u, strict=True):
            values[name] = values[name] + direction * filled(1, 1, scalar)
        return self.at.binding(values | (frames or {}), field)

    def mean(self) -> Matrix:
        at, body = self.at, self.node.args[0]
        if not (self.coordinates or self._frames):
            return self._scope([]).value(body)
        try:
            f = self._integrand()
        except NeedsSymbols:
            raise
        except Undecided:
            f = None
        if f is None or not all(x.size.is_integrable for x in f.flat if isinstance(x, Integrand)):
            for k in range(0 if self._frames else min(len(self.coordinates), MAX_DIRECTIONS)):
                self._refuse_divergence(k)
            raise Unsettled("a mean is not known to exist")
        if self._frames:
            raise Undecided("a Haar mean that is no polynomial is not integrated")
        spend = at.meter.spend_on_balls
        return mapped(lambda x: at.number(integrand.mean(x, spend)) if isinstance(x, Integrand) else x, f)

    def _integrand(self) -> Matrix:
        field, half = self.at.field, self.at.number(Fraction(1, 2))
        u = [Integrand.variable() * field.power(variance, half) for _, _, variance in self.coordinates]
        frames = {
            law.value.name: mapped(lambda _: Integrand.bounded(), filled(*self.at.dims(law.dims), None))
            for law in self._frames
        }
        meter = self.at.meter
        before = meter.spent
        try:
            return self._scope(u, Integrands(field), frames).value(self.node.args[0])
        finally:
            meter.spend_on_balls(20 * (meter.spent - before + len(u) ** 2))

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
                        if any(_stays_off_zero(field, c * weight) for x in f.flat for c in terms_of(x).values()):
                            raise Undefined("a mean is infinite or does not exist")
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
                for c in _coefficients(scope, self.node.args[0]):
                    sweep.sign(c)
        return places[:MAX_PLACES]


def _coefficients(at: Scope, body: Expr) -> Iterator[Number]:
    for part in body.walk():
        if part.free <= at.values.keys():
            with suppress(Undecided, Undefined):
                yield from (c for x in at.value(part).flat for c in terms_of(x).values())


def _stays_off_zero(field: Field, x: Number) -> bool:
    try:
        return bool(field.sign(x)) and field.limit(field.number(1) / x) is not None
    except Undefined:
        return False
