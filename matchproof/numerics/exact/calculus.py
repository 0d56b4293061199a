"""Exact sums, limits, derivatives, expectations and quantifiers."""

from __future__ import annotations

import random
from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from matchproof.numerics import draws
from matchproof.numerics.exact import elimination, moments
from matchproof.numerics.exact.field import Matrix, Number, Undecided, Undefined, filled, mapped
from matchproof.numerics.exact.polynomial import Monomial, Polynomial, terms_of
from matchproof.theory.language.tree import SYMMETRIC_TYPES, Expr, Variable

if TYPE_CHECKING:
    from matchproof.numerics.exact.evaluator import Evaluator

INSTANCES = 12


def value(at: Evaluator, node: Expr) -> Matrix:
    if node.op == "E":
        return _mean(at, node)
    body, name = node.args[0], node.value.name
    if node.op == "sum":
        terms = [at.binding({name: unit}).value(body) for unit in at.units(node.value)]
        return sum(terms[1:], terms[0])
    before = at.meter.spent
    if node.op == "diff":
        result = _derivative(at, body, name)
    else:
        with at.field.infinity() as large:
            result = _limit(at, at.binding({name: filled(1, 1, large)}).value(body))
    # Arithmetic on functions costs several times that on numbers.
    at.meter.spent += 5 * (at.meter.spent - before)
    return result


def _limit(at: Evaluator, matrix: Matrix) -> Matrix:
    def of_entry(x: Number) -> Number:
        if not isinstance(x, Polynomial):
            return at.field.limit(x)
        try:
            return x.mapped(at.field.limit)
        except Undefined:
            # A degenerate law may never reach the term that diverges.
            raise Undecided("a limit diverges for some values of a bound variable") from None

    return mapped(of_entry, matrix)


def _derivative(at: Evaluator, body: Expr, name: str) -> Matrix:
    centre, field = at.value(body), at.field

    def near(step: Number) -> Matrix:
        return at.binding({name: at.values[name] + filled(1, 1, step)}).value(body)

    def slope(x: Number) -> Number:
        return x.mapped(field.slope) if isinstance(x, Polynomial) else field.slope(x)  # type: ignore[attr-defined]

    if hasattr(field, "offset"):
        try:
            with field.offset() as step:
                return mapped(slope, near(step))
        except Undecided:
            pass
    # The definition itself: both one-sided difference quotients must have one finite limit.
    sides = []
    for direction in (1, -1):
        with field.infinity() as large:
            step = field.number(direction) / large
            rise = near(step) - centre
            try:
                sides.append(_limit(at, rise * filled(1, 1, field.number(1) / step)))
            except Undefined:
                raise Undefined("diff where the slope is infinite") from None
    if any(at.sign(c) for gap in (sides[0] - sides[1]).flat for c in terms_of(gap).values()):
        if any(isinstance(gap, Polynomial) for gap in sides[0].flat):
            raise Undecided("a kink for some values of a bound variable")
        raise Undefined("diff at a kink")
    return sides[0]


def unknowns(at: Evaluator, variable: Variable) -> Matrix:
    matrix = np.empty(at.dims(variable.shape), dtype=object)
    symmetric = variable.kind in SYMMETRIC_TYPES
    for i, j in np.ndindex(matrix.shape):
        row, column = sorted((i, j)) if symmetric else (i, j)
        matrix[i, j] = Polynomial({((at.depth, variable.name, row, column),): at.field.number(1)})
    return matrix


def parameters(at: Evaluator, law: Expr) -> list[Matrix]:
    """The mean and covariance of a normal law; nothing for a Haar law."""
    values = [at.value(arg) for arg in law.args]
    if values and not at.is_positive(values[1]):
        raise Undefined(f"the covariance of {law.value.name} is not positive semidefinite")
    return values


def _mean(at: Evaluator, node: Expr) -> Matrix:
    body, laws = node.args[0], {law.value.name: law for law in node.args[1:]}
    given = {name: parameters(at, law) for name, law in laws.items()}
    memos: dict[str, dict[tuple[int, ...], Number]] = {name: {(): at.field.number(1)} for name in laws}

    def moment(name: str, monomial: Monomial) -> Number:
        entries = tuple((i, j) for depth, owner, i, j in monomial if (depth, owner) == (at.depth, name))
        if laws[name].op == "normal":
            return moments.gaussian(tuple(i for i, _ in entries), given[name][0], given[name][1], memos[name])
        return at.field.number(moments.haar(entries, at.dims(laws[name].dims)[0]) if entries else 1)

    def integrate(x: Number) -> Number:
        total = at.field.number(0)
        at.meter.spent += 3 * len(terms_of(x))
        for monomial, term in terms_of(x).items():
            for name in laws:
                term = term * moment(name, monomial)
            outer = tuple(unknown for unknown in monomial if unknown[0] != at.depth)
            total = (Polynomial({outer: term}) if outer else term) + total
        return total

    return mapped(integrate, at.binding({name: unknowns(at, law.value) for name, law in laws.items()}).value(body))


def quantified(at: Evaluator, node: Expr) -> bool:
    """Over an index, every case is tried in order. Otherwise an instance or a polynomial identity must settle it."""
    variable, body, universal = node.value, node.args[0], node.op == "forall"
    if variable.kind == "index":
        cases = (at.binding({variable.name: unit}).holds(body) for unit in at.units(variable))
        return all(cases) if universal else any(cases)
    if variable.name not in body.free:
        return at.holds(body)
    if _identically(at, node, universal):
        return universal
    if (settled := _by_quadratic_form(at, node)) is not None:
        return settled
    for instance in _instances(at, variable, body):
        try:
            if at.binding({variable.name: instance}).holds(body) != universal:
                return not universal
        except Undecided:
            continue
    raise Undecided(f"'{node.op}' over {variable.name} could not be settled")


def _identically(at: Evaluator, node: Expr, truth: bool) -> bool:
    """Whether the condition certainly has this truth value, whatever the unknowns are."""
    if node.op == "not":
        return _identically(at, node.args[0], not truth)
    if node.op == ("and" if truth else "or"):
        return all(_identically(at, arg, truth) for arg in node.args)
    if node.op == ("forall" if truth else "exists"):
        cases = at.units(node.value) if node.value.kind == "index" else [unknowns(at, node.value)]
        return all(_identically(at.binding({node.value.name: case}), node.args[0], truth) for case in cases)
    try:
        if node.op in (("==", "<=", ">=") if truth else ("!=", "<", ">")):
            difference = at.value(node.args[0]) - at.value(node.args[1])
            if not any(at.sign(c) for entry in difference.flat for c in terms_of(entry).values()):
                return True
        # Any test that depends on an unknown is refused, so an answer holds for all of them.
        return at.holds(node) == truth
    except (Undecided, Undefined):
        return False


def _by_quadratic_form(at: Evaluator, node: Expr) -> bool | None:
    """[1, x]ᵀM[1, x] is never negative exactly when M ⪰ 0, and then never zero when its first row adds to the rank."""
    variable, body, universal = node.value, node.args[0], node.op == "forall"
    if body.op not in ("<", "<=", ">", ">=") or variable.kind not in ("real", "vector", "matrix", "symmetric"):
        return None
    # "Some x has a < b" denies "every x has a >= b".
    high, low = body.args if (">" in body.op) == universal else body.args[::-1]
    strictly = ("=" not in body.op) == universal
    inner = at.binding({variable.name: unknowns(at, variable)})
    try:
        terms = terms_of((inner.value(high) - inner.value(low))[0, 0])
    except (Undecided, Undefined):
        return None
    places = sorted({unknown for monomial in terms for unknown in monomial})
    if any(len(monomial) > 2 for monomial in terms) or any(unknown[0] != at.depth for unknown in places):
        return None
    form = filled(len(places) + 1, len(places) + 1, at.field.number(0))
    for monomial, coefficient in terms.items():
        i, j = (*(places.index(unknown) + 1 for unknown in monomial), 0, 0)[:2]
        form[i, j] = form[i, j] + coefficient
    form = form + form.T
    always = at.is_positive(form)
    if always and strictly:
        always = elimination.rank(at.field, form) > (elimination.rank(at.field, form[1:, 1:]) if places else 0)
    return always == universal


def _instances(at: Evaluator, variable: Variable, body: Expr) -> Iterator[Matrix]:
    dims = at.dims(variable.shape)
    if dims == (1, 1) and variable.kind in ("real", "positive"):
        # A witness of an equation is often a value already in play.
        for part in body.walk():
            if part.shape == (1, 1) and part.free <= at.values.keys() - {variable.name}:
                try:
                    if variable.kind == "real" or at.sign(at.value(part)[0, 0]) > 0:
                        yield at.value(part)
                except (Undecided, Undefined):
                    continue
    palette = draws.Palette(random.Random(0).randrange, (Fraction(0),))
    for _ in range(INSTANCES):
        at.meter.spent += 10
        yield mapped(at.field.number, palette.draw(variable.kind, *dims))
