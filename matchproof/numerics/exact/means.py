"""Exact means: moments for a polynomial, and for anything else a certified integral, or a proof that there is none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from math import inf

import numpy as np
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
    multiplied,
)
from matchproof.numerics.exact.integrand import Integrand, Integrands
from matchproof.numerics.exact.polynomial import Monomial, NoPolynomial, Polynomial, terms_of
from matchproof.numerics.exact.scope import Scope
from matchproof.numerics.exact.sweep import Sweep
from matchproof.theory.operators import OPERATORS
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
        argument = error.argument if isinstance(error, NoPolynomial) else None
    if any(moves(x) for name in node.free for x in at.values[name].flat):
        raise Undecided("a mean that is no polynomial is not differentiated")
    try:
        return _Normals.of(at, node, given).mean()
    except NeedsSymbols:
        raise
    except Undecided:
        for method in (partial(_of_ridge, at, node, given, argument), partial(_term_by_term, at, node)):
            try:
                if (found := method()) is not None:
                    return found
            except NeedsSymbols:
                raise
            except Undecided:
                continue
        raise


def _of_ridge(at: Scope, node: Expr, given: Sequence[list[Matrix]], argument: Polynomial | None) -> Matrix | None:
    """The mean of a body that is a polynomial but for functions of one linear form ℓ·z, which `argument` suggests.

    With σ² = ℓᵀCℓ and a standard normal s, z has the law of z + (Cℓ/σ²)(σs − ℓ·(z − m)), where ℓ·z is just ℓ·m + σs.
    So s is integrated, and the rest is left to moments.
    """
    slopes = {monomial[0]: c for monomial, c in terms_of(argument).items() if len(monomial) == 1}
    z = at.generic(*(law.value for law in node.args[1:])).values
    shifts, variance, centred = {}, at.number(0), at.number(0)
    for name, (centre, covariance) in ((law.value.name, p) for law, p in zip(node.args[1:], given, strict=True) if p):
        form = np.array([[slopes.get((at.depth, name, i, 0), at.number(0))] for i in range(len(centre))], dtype=object)
        shifts[name] = multiplied(covariance, form)
        variance, centred = variance + (form * shifts[name]).sum(), centred + (form * (z[name] - centre)).sum()
    if not at.sign(variance):
        return None
    step = (Integrand.variable() * at.power(variance, at.number(Fraction(1, 2))) - centred) * at.reciprocal(variance)
    values = {law.value.name: z[law.value.name] for law in node.args[1:]}
    values |= {name: z[name] + at.scaled(shift, step) for name, shift in shifts.items()}
    f = _integrand(at.binding(values, Integrands(at.field)), node.args[0])
    return _by_moments(at, node, given, _integrated(at, f)) if _is_integrable(f) else None


def _term_by_term(at: Scope, node: Expr) -> Matrix | None:
    """The mean of a sum or of a fixed multiple, if each term has one. The sum may have one even where they do not."""
    body, laws = node.args[0], node.args[1:]
    names = {law.value.name for law in laws}

    def mean_of(term: Expr) -> Expr:
        return (
            Expr("E", (term, *(law for law in laws if law.value.name in term.free)), term.shape)
            if term.free & names
            else term
        )

    operator, varying = OPERATORS.get(body.op), [arg for arg in body.args if arg.free & names]
    with suppress(Undefined):
        if body.op == "sum" and not any(body.value.name in law.free for law in laws):
            return at.value(replace(body, args=(mean_of(body.args[0]),), sugar=None))
        is_multiple = len(varying) == 1 and (body.op != "/" or body.args[1] not in varying)
        if operator and (operator.linearity == "linear" or (is_multiple and (operator.linearity or body.op == "/"))):
            return at.value(replace(body, args=tuple(mean_of(arg) for arg in body.args), sugar=None))
    return None


def _integrand(scope: Scope, body: Expr) -> Matrix:
    before = scope.meter.spent
    try:
        return scope.value(body)
    finally:
        scope.meter.spend_on_balls(20 * (scope.meter.spent - before))


def _is_integrable(f: Matrix) -> bool:
    return all(c.size.is_integrable for x in f.flat for c in terms_of(x).values() if isinstance(c, Integrand))


def _integrated(at: Scope, f: Matrix) -> Matrix:
    def of_entry(x: Number) -> Number:
        if isinstance(x, Polynomial):
            return x.mapped(of_entry)
        return at.number(integrand.mean(x, at.meter.spend_on_balls)) if isinstance(x, Integrand) else x

    return mapped(of_entry, f)


def of_polynomial(at: Scope, node: Expr, given: Sequence[list[Matrix]]) -> Matrix:
    """The mean of a polynomial, from moments. `given` holds the parameters of each law."""
    return _by_moments(at, node, given, at.generic(*(law.value for law in node.args[1:])).value(node.args[0]))


def _by_moments(at: Scope, node: Expr, given: Sequence[list[Matrix]], polynomials: Matrix) -> Matrix:
    laws = {law.value.name: (law, values) for law, values in zip(node.args[1:], given, strict=True)}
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

    return mapped(integrate, polynomials)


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
        if f is None or not _is_integrable(f):
            for k in range(0 if self._frames else min(len(self.coordinates), MAX_DIRECTIONS)):
                self._refuse_divergence(k)
            raise Unsettled("a mean is not known to exist")
        if self._frames:
            raise Undecided("a Haar mean that is no polynomial is not integrated")
        return _integrated(at, f)

    def _integrand(self) -> Matrix:
        field, half = self.at.field, self.at.number(Fraction(1, 2))
        u = [Integrand.variable() * field.power(variance, half) for _, _, variance in self.coordinates]
        frames = {
            law.value.name: mapped(lambda _: Integrand.bounded(), filled(*self.at.dims(law.dims), None))
            for law in self._frames
        }
        self.at.meter.spend_on_balls(20 * len(u) ** 2)
        return _integrand(self._scope(u, Integrands(field), frames), self.node.args[0])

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
