"""Exact `forall` and `exists`.

`forall` is undefined where its body is. A value at which the body is undefined is merely no witness to `exists`,
which is undefined only if that is so of every value.
"""

import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction

import numpy as np

from matchproof.numerics.exact import convexity, draws, eigenvectors, elimination, polyhedra, signs
from matchproof.numerics.exact.field import (
    Matrix,
    NeedsSymbols,
    Number,
    Undecided,
    Undefined,
    Unsettled,
    filled,
    mapped,
)
from matchproof.numerics.exact.polyhedra import LINEAR
from matchproof.numerics.exact.polynomial import Monomial, Unknown, terms_of
from matchproof.numerics.exact.scope import Scope
from matchproof.numerics.exact.sweep import Sweep
from matchproof.theory.tree import BINDERS, Expr, Variable, may_lack_means, type_conditions

INSTANCES = 12


def holds(at: Scope, node: Expr) -> bool:
    variable, body, universal = node.value, node.args[0], node.op == "forall"
    if variable.kind == "index":
        return in_every_case(at.cases(variable), body, universal)
    if variable.name not in body.free:
        return at.holds(body)
    if _identically(at, node, universal):
        return universal
    if (slope := _only_subgradient(at, node)) is not None:
        return at.binding({variable.name: slope}).holds(body)
    for method in (_by_quadratic_form, _by_linear_system) if variable.kind in (*LINEAR, "simplex") else ():
        # What holds all over the plane of a simplex holds on it.
        if (settled := method(at, node)) is not None and (variable.kind in LINEAR or settled == universal):
            return settled
    if (settled := _by_vertices(at, node)) is not None:
        return settled
    for part in () if universal else _always_read(body, variable.name):
        at.value(part)
    doubts: list[Undecided] = []
    # With a function or a law of the point, these methods mostly settle it, and the instances seldom do.
    if may_lack_means(body) and (settled := _by_shape(at, node, doubts)) is not None:
        return settled
    for instance in _instances(at, node, doubts):
        try:
            if at.binding({variable.name: instance}).holds(body) != universal:
                return not universal
        except Undecided as doubt:
            doubts.append(doubt)
        except Undefined:
            if universal:
                raise
    if (cases := _all_cases(at, variable)) is not None:
        try:
            return in_every_case(cases, body, universal)
        except Undecided as doubt:
            doubts.append(doubt)
    if not may_lack_means(body) and (settled := _by_shape(at, node, doubts)) is not None:
        return settled
    needs_symbols = any(isinstance(doubt, NeedsSymbols) for doubt in doubts)
    raise (NeedsSymbols if needs_symbols else Unsettled)(f"'{node.op}' over {variable.name} could not be settled")


def _only_subgradient(at: Scope, node: Expr) -> Matrix | None:
    """For `exists(g, subgradient(g, f, x))`, the gradient at x if there is one. No other g can then do."""
    g, body = node.value, node.args[0]
    if node.op != "exists" or body.op != "subgradient" or g.kind not in ("real", "vector", "matrix"):
        return None
    function, slope, point = body.args
    if slope.op == "var" and slope.value == g and g.name not in function.free | point.free:
        with suppress(Undefined):
            return convexity.gradient(at, function, body.value, at.value(point)).reshape(at.dims(g.shape))
    return None


def _by_shape(at: Scope, node: Expr, doubts: list[Undecided]) -> bool | None:
    """The truth of a `forall` that is convex, monotone or piecewise quadratic, or None. `doubts` gets the reasons."""
    for method in (convexity.least_point, _by_signs, polyhedra.holds) if node.op == "forall" else ():
        try:
            if (settled := method(at, node)) is not None:
                return settled
        except Undecided as doubt:
            doubts.append(doubt)
    return None


def _by_signs(at: Scope, node: Expr) -> bool | None:
    if not signs.applies(node):
        return None
    is_nested = any(part.op == "forall" and part.value.kind != "index" for part in node.args[0].walk())
    if node.value.kind in ("real", "positive") and not is_nested:
        return signs.holds(_swept(at, node.value), node.args[0])
    return signs.holds([at.generic(node.value)], node.args[0]) or None


def in_every_case(cases: Iterable[Scope], body: Expr, universal: bool) -> bool:
    """The cases are all that there are. One that settles the quantifier does so whatever the others are."""
    doubt, gap, is_defined = None, None, False
    for case in cases:
        try:
            if case.holds(body) != universal:
                return not universal
            is_defined = True
        except Undecided as error:
            doubt = doubt if isinstance(doubt, NeedsSymbols | Unsettled) else error
        except Undefined as error:
            if universal:
                raise
            gap = error
    if doubt:
        raise doubt
    if gap and not is_defined:
        raise gap
    return universal


def _all_cases(at: Scope, variable: Variable) -> Iterable[Scope] | None:
    """Scopes that stand for every value of a variable, if its values make up a point or a line."""
    dims, one = at.dims(variable.shape), at.number(1)
    if variable.kind not in ("simplex", "stochastic"):
        return _swept(at, variable) if dims == (1, 1) and variable.kind != "orthonormal" else None
    if dims[variable.kind == "stochastic"] == 1:
        return [at.binding({variable.name: filled(*dims, one)})]
    return _between_vertices(at, variable) if variable.kind == "simplex" and dims == (2, 1) else None


def _between_vertices(at: Scope, variable: Variable) -> Iterator[Scope]:
    """The laws on two points: both vertices, and (1, s)/(1 + s) for s > 0."""
    yield from at.cases(variable)
    sweep = Sweep(at.field, at.depth, positive=True)
    for _ in sweep:
        at.meter.spent += 30
        first = at.number(1) / (sweep.variable + 1)
        yield at.binding({variable.name: np.array([[first], [1 - first]], dtype=object)}, sweep)


def _swept(at: Scope, variable: Variable) -> Iterator[Scope]:
    if variable.kind == "psd":
        yield at.binding({variable.name: filled(1, 1, at.number(0))})
    sweep = Sweep(at.field, at.depth, positive=variable.kind not in LINEAR)
    for _ in sweep:
        at.meter.spent += 30
        yield at.binding({variable.name: filled(1, 1, sweep.variable)}, sweep)


def _always_read(node: Expr, name: str) -> Iterator[Expr]:
    """Terms without the variable that are evaluated whatever its value is."""
    if name not in node.free and node.shape is not None:
        yield from [] if node.op == "var" else [node]
    elif node.op not in (*BINDERS, "E", "diff"):
        for arg in node.args[:1] if node.op in ("and", "or", "implies") else node.args:
            yield from _always_read(arg, name)


def _identically(at: Scope, node: Expr, truth: bool) -> bool:
    """Whether the condition certainly has this truth value, whatever the unknowns are."""
    if node.op == "not":
        return _identically(at, node.args[0], not truth)
    if node.op == ("and" if truth else "or"):
        return all(_identically(at, arg, truth) for arg in node.args)
    if node.op == ("forall" if truth else "exists"):
        cases = at.cases(node.value) if node.value.kind == "index" else [at.generic(node.value)]
        return all(_identically(case, node.args[0], truth) for case in cases)
    try:
        if node.op in (("==", "<=", ">=") if truth else ("!=", "<", ">")):
            difference = at.value(node.args[0]) - at.value(node.args[1])
            if not any(at.sign(c) for entry in difference.flat for c in terms_of(entry).values()):
                return True
        # Any test that depends on an unknown is refused, so an answer holds for all of them.
        return at.holds(node) == truth
    except (Undecided, Undefined):
        return False


def _polynomials(
    at: Scope, variable: Variable, sides: tuple[Expr, ...], degree: int, *, squared: bool = False
) -> tuple[list[dict[Monomial, Number]], list[Unknown]] | None:
    """The entries of one side less the other, and their unknowns, if they are polynomials of at most this degree.

    With `squared` each side x stands for x·|x|, which keeps their order, and is a polynomial for a norm.
    """
    inner = at.generic(variable)
    side = inner.signed_square if squared else inner.value
    try:
        entries = [terms_of(entry) for entry in (side(sides[0]) - side(sides[1])).flat]
    except (Undecided, Undefined):
        return None
    places = sorted({unknown for terms in entries for monomial in terms for unknown in monomial})
    is_low = all(len(monomial) <= degree for terms in entries for monomial in terms)
    return (entries, places) if is_low and all(unknown[0] == at.depth for unknown in places) else None


def _by_quadratic_form(at: Scope, node: Expr) -> bool | None:
    """The truth of a quantified quadratic inequality, or None if it is not one.

    [1, x]ᵀM[1, x] is never negative exactly when M ⪰ 0, and then never zero when its first row adds to the rank.
    """
    body, universal = node.args[0], node.op == "forall"
    skips_zero = body.op == ("implies" if universal else "and") and len(body.args) == 2
    if skips_zero := skips_zero and _is_nonzero(body.args[0], node.value):
        body = body.args[1]
    if body.op not in ("<", "<=", ">", ">="):
        return None
    # "Some x has a < b" denies "every x has a >= b".
    sides = body.args if (">" in body.op) == universal else body.args[::-1]
    strictly = ("=" not in body.op) == universal
    found = _polynomials(at, node.value, sides, 2) or _polynomials(at, node.value, sides, 2, squared=True)
    if found is None:
        return None
    (terms,), places = found
    form = filled(len(places) + 1, len(places) + 1, at.number(0))
    for monomial, coefficient in terms.items():
        i, j = (*(places.index(unknown) + 1 for unknown in monomial), 0, 0)[:2]
        form[i, j] = form[i, j] + coefficient
    form = form + form.T
    always = at.is_positive(form)
    if always and strictly:
        rank = elimination.rank(at.field, form[1:, 1:]) if places else 0
        # With no constant term the form vanishes at zero, and nowhere else if it has full rank.
        only_at_zero = skips_zero and not at.sign(form[0, 0]) and rank == at.dims(node.value.shape)[0]
        always = only_at_zero or elimination.rank(at.field, form) > rank
    return always == universal


def _is_nonzero(condition: Expr, variable: Variable) -> bool:
    """Whether the condition is that this vector is not zero."""
    if condition.op != "!=" or variable.kind != "vector":
        return False
    x, other = condition.args
    return x.op == "var" and x.value == variable and (other.op == "zeros" or other.constant == 0)


def _by_linear_system(at: Scope, node: Expr) -> bool | None:
    """The truth of a quantified linear system, or None. Mx = b is solvable when b is no pivot column of [M, b]."""
    body, universal = node.args[0], node.op == "forall"
    if body.op != ("!=" if universal else "==") or (found := _polynomials(at, node.value, body.args, 1)) is None:
        return None
    entries, places = found
    return (len(places) in _reduced(at, entries, places)[1]) == universal


def _reduced(at: Scope, entries: list[dict[Monomial, Number]], places: list[Unknown]) -> tuple[Matrix, list[int]]:
    """The echelon form of affine functions, with their constants in the last column, and its pivots."""
    columns = [*((unknown,) for unknown in places), ()]
    system = np.array([[terms.get(column, at.number(0)) for column in columns] for terms in entries], object)
    at.meter.spent += system.size * len(system) // 6
    return elimination.echelon(at.field, system, len(columns))[:2]


def _basic_solutions(at: Scope, variable: Variable, equation: Expr) -> Iterator[Matrix]:
    """A probability vector that solves an affine equation, if elimination meets one, as for a stationary law."""
    n, one = at.dims(variable.shape)[0], at.number(1)
    if equation.op == "==" and (found := _polynomials(at, variable, equation.args, 1)):
        places = [(at.depth, variable.name, i, 0) for i in range(n)]
        total: dict[Monomial, Number] = {(): -one, **{(place,): one for place in places}}
        with suppress(Undecided):
            system, pivots = _reduced(at, [*found[0], total], places)
            value = filled(n + 1, 1, at.number(0))
            value[pivots, 0] = -system[: len(pivots), -1]
            if _has_type(at, variable, value[:n]):
                yield value[:n]


def _by_vertices(at: Scope, node: Expr) -> bool | None:
    """The truth of a quantified inequality that is affine on a simplex, or None. Its extremes are at the vertices."""
    variable, body = node.value, node.args[0]
    if (
        variable.kind != "simplex"
        or body.op not in ("<", "<=", ">", ">=")
        or not _polynomials(at, variable, body.args, 1)
    ):
        return None
    return in_every_case(at.cases(variable), body, node.op == "forall")


def _instances(at: Scope, node: Expr, doubts: list[Undecided]) -> Iterator[Matrix]:
    """Values to try. If some could not be found, `doubts` gets the reason."""
    variable, body = node.value, node.args[0]
    # A witness of an equation is often a value already in play.
    for part in body.walk() if variable.kind != "orthonormal" else ():
        is_term = part.shape == variable.shape and part.op not in ("normal", "haar")
        if is_term and part.free <= at.values.keys() - {variable.name}:
            try:
                value = at.value(part)
                if _has_type(at, variable, value):
                    yield value
            except (Undecided, Undefined):
                continue
    try:
        yield from eigenvectors.instances(at, node)
    except Undecided as doubt:
        doubts.append(doubt)
    if variable.kind == "simplex":
        n = at.dims(variable.shape)[0]
        yield from (*at.units(variable), filled(n, 1, at.number(Fraction(1, n))))
        yield from _basic_solutions(at, variable, body)
    palette = draws.Palette(random.Random(0).randrange, (Fraction(0),))
    for _ in range(INSTANCES):
        at.meter.spent += 10
        yield mapped(at.field.number, palette.draw(variable.kind, *at.dims(variable.shape)))


def _has_type(at: Scope, variable: Variable, value: Matrix) -> bool:
    return all(map(at.binding({variable.name: value}).holds, type_conditions(variable)))
