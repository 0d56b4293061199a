"""Exact means: finite sums, moments of polynomials and their pieces, a certified integral, or a proof of divergence."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice
from math import inf

import numpy as np
from flint import arb

from matchproof.numerics.exact import copies, finite, moments, piecewise
from matchproof.numerics.exact.duals import Dual, moves
from matchproof.numerics.exact.elementary import ball
from matchproof.numerics.exact.field import (
    Diverges,
    Excluded,
    Matrix,
    NeedsSymbols,
    Number,
    Undecided,
    Undefined,
    Unsettled,
    is_plain_zero,
    mapped,
    multiplied,
)
from matchproof.numerics.exact.integrand import Integrand, Integrands
from matchproof.numerics.exact.intervals import Intervals
from matchproof.numerics.exact.normals import Normals, as_integrand, integrated, is_integrable
from matchproof.numerics.exact.polynomial import Monomial, NoPolynomial, Polynomial, Unknown, known, terms_of
from matchproof.numerics.exact.scope import Scope
from matchproof.theory.operators import OPERATORS
from matchproof.theory.operators.degrees import order_of_mean
from matchproof.theory.tree import Expr, may_lack_means

# How far the parameters of a mean are moved, to see that it has a derivative.
NEAR = 2.0**-40
# The most copies of laws with a density.
MAX_COPIES = 100


def parameters(at: Scope, law: Expr) -> list[Matrix]:
    """The mean and covariance of a normal law; nothing for a Haar law."""
    if law.op not in ("normal", "haar"):
        raise Undecided(f"the law '{law.op}' is not evaluated here")
    values = [at.value(arg) for arg in law.args]
    if values and not at.holds(Expr("is_psd", law.args[1:])):
        raise Undefined(f"the covariance of {law.value.name} is not positive semidefinite")
    return values


def mean(at: Scope, node: Expr) -> Matrix:
    """The value of an `E` node. One that diverges is undefined, unless the claim takes it to exist."""
    try:
        if all(law.op in ("normal", "haar") for law in node.args[1:]):
            return _under_normals(at, node)
        for law in node.args[1:]:
            finite.require_parameters(at, law)
        return _law_by_law(at, node.args[0], node.args[1:])
    except Diverges as error:
        raise (Excluded if may_lack_means(node) else Undefined)(str(error)) from None


def _law_by_law(at: Scope, body: Expr, laws: tuple[Expr, ...]) -> Matrix:
    """The mean over the finite laws of that over the uniform ones, of that over the rest."""

    def without(*taken: Expr) -> tuple[Expr, ...]:
        return tuple(law for law in laws if law not in taken)

    if first := [*filter(finite.is_finite, laws)]:
        cases, rest = finite.cases(at, body, first), without(*first)
        terms = [at.scaled(_law_by_law(case, body, rest), weight) for weight, case in cases]
        return sum(terms[1:], terms[0])
    if law := next((law for law in laws if law.op == "iid"), None):
        if len(laws) + (n := finite.count_of_copies(at, law)) > MAX_COPIES + 1:
            raise Undecided(f"a mean has more than {MAX_COPIES} copies of a law with a density")
        spelt, each = copies.written_out(body, law, n)
        return _law_by_law(at, spelt, (*each, *without(law)))
    if law := next((law for law in laws if law.op == "uniform"), None):
        rest = without(law)
        try:
            return piecewise.uniform(at, law, lambda inner: _law_by_law(inner, body, rest), None if rest else body)
        except Unsettled:
            if rest and piecewise.is_bounded(at, body, laws):
                raise Undecided("a mean that is no polynomial is integrated in one dimension only") from None
            raise
    return _under_normals(at, Expr("E", (body, *laws), body.shape)) if laws else at.value(body)


def _under_normals(at: Scope, node: Expr) -> Matrix:
    """The mean under normal and Haar laws."""
    given = [parameters(at, law) for law in node.args[1:]]
    try:
        return of_polynomial(at, node, given)
    except Undecided as error:
        # The mean of a polynomial exists, even where it is too large to find.
        if isinstance(error, NeedsSymbols) or order_of_mean(node) < inf:
            raise
        argument = error.argument if isinstance(error, NoPolynomial) else None
    if any(moves(x) for name in node.free for x in at.values[name].flat):
        return _differentiated(at, node, given)
    try:
        if (found := _of_pieces(at, node, given, argument)) is not None:
            return found
    except NeedsSymbols:
        raise
    except Undecided:
        pass
    try:
        return Normals.of(at, node, given).mean()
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


def _differentiated(at: Scope, node: Expr, given: Sequence[list[Matrix]]) -> Matrix:
    """The mean of a body that holds dual numbers. Its slopes are the means of theirs, by dominated convergence.

    That needs the body smooth, and its slopes under one integrable envelope, for all parameters near these.
    """

    def widened(x: Number) -> Number:
        if not isinstance(x := known(x), Dual):
            return at.number(ball(x) + arb(0, NEAR))
        return Dual(x.level, widened(x.value), {0: at.number(arb(0, 1))})

    moving = {name: at.values[name] for name in node.free if isinstance(at.values[name], np.ndarray)}
    near = at.binding({name: mapped(lambda x: widened(x) if moves(x) else x, value) for name, value in moving.items()})
    nearby = Normals.of(near, node, [parameters(near, law) for law in node.args[1:]])
    if nearby.frames or not is_integrable(nearby.integrand()):
        raise Undecided("a mean is not known to have a derivative")
    return integrated(at, Normals.of(at, node, given).integrand())


def _along_form(
    at: Scope, node: Expr, given: Sequence[list[Matrix]], slopes: dict[Unknown, Number]
) -> tuple[Number, Callable[[Number], dict[str, Matrix]]] | None:
    """The variance σ² of a linear form ℓ·z, and the variables as functions of an s ~ N(0, σ²). None if σ = 0.

    z has the law of z + (Cℓ/σ²)(s − ℓ·(z − m)), where ℓ·z is just ℓ·m + s.
    """
    z = at.generic(*(law.value for law in node.args[1:])).values
    shifts, variance, centred = {}, at.number(0), at.number(0)
    for name, (centre, covariance) in ((law.value.name, p) for law, p in zip(node.args[1:], given, strict=True) if p):
        form = np.array([[slopes.get((at.depth, name, i, 0), at.number(0))] for i in range(len(centre))], dtype=object)
        shifts[name] = multiplied(covariance, form)
        variance, centred = variance + (form * shifts[name]).sum(), centred + (form * (z[name] - centre)).sum()
    if not at.sign(variance):
        return None

    def values(s: Number) -> dict[str, Matrix]:
        step = (s - centred) * at.reciprocal(variance)
        moved = {name: z[name] + at.scaled(shift, step) for name, shift in shifts.items()}
        return {law.value.name: z[law.value.name] for law in node.args[1:]} | moved

    return variance, values


def _linear_part(argument: Polynomial | None) -> dict[Unknown, Number]:
    return {monomial[0]: c for monomial, c in terms_of(argument).items() if len(monomial) == 1}


def _of_ridge(at: Scope, node: Expr, given: Sequence[list[Matrix]], argument: Polynomial | None) -> Matrix | None:
    """The mean of a body that is a polynomial but for functions of one linear form, which `argument` suggests.

    That form is integrated, and the rest is left to moments.
    """
    if (found := _along_form(at, node, given, _linear_part(argument))) is None:
        return None
    variance, values = found
    s = Integrand.variable() * at.power(variance, at.number(Fraction(1, 2)))
    f = as_integrand(at.binding(values(s), Integrands(at.field)), node.args[0])
    return _by_moments(at, node, given, integrated(at, f)) if is_integrable(f) else None


def _of_pieces(at: Scope, node: Expr, given: Sequence[list[Matrix]], argument: Polynomial | None) -> Matrix | None:
    """As `_of_ridge` but in closed form, where the body is a polynomial between some values of the linear form."""
    slopes = {place: c for place, c in _linear_part(argument).items() if place[0] == at.depth and not is_plain_zero(c)}
    squares = [(m, c) for m, c in terms_of(argument).items() if len(m) == 2 and not is_plain_zero(c)]
    if first := next((m[0] for m, _ in squares if m[0] == m[1]), None):
        # If it holds (ℓ·z)², then its slope along one coordinate is a multiple of ℓ·z.
        slopes = {m[m[0] == first]: c * (1 + (m[0] == m[1])) for m, c in squares if first in m}
    places = (place for monomial in terms_of(argument) for place in monomial if place[0] == at.depth)
    slopes = slopes or dict.fromkeys(islice(places, 1), at.number(1))
    if not slopes or (found := _along_form(at, node, given, slopes)) is None:
        return None
    variance, values = found

    def body(interval: Intervals) -> Matrix:
        return interval.binding(values(interval.variable)).value(node.args[0])

    return _by_moments(at, node, given, piecewise.normal(at, variance, body))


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
