"""What the searches read off a claim's assumptions: their pieces, their equations, and the types they spell out."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import numpy as np

from matchproof.numerics.exact.draws import exact
from matchproof.numerics.exact.field import Matrix
from matchproof.numerics.exact.point import Point, Status, outcome
from matchproof.numerics.exact.probabilities import as_rows, normalised
from matchproof.numerics.exact.scope import Meter
from matchproof.theory.language.claim import Claim
from matchproof.theory.tree import Expr, Variable

_AS_PROBABILITIES = {"vector": "simplex", "matrix": "stochastic"}
# The work of trying one condition at one point, and the value that positive scalars have there.
_PROBE_WORK, _SMALL = 2_000, Fraction(1, 1000)


@lru_cache(maxsize=64)
def conjuncts(conditions: tuple[Expr, ...]) -> tuple[Expr, ...]:
    """The same conditions in the smallest pieces, since one move seldom mends two."""
    pieces: list[Expr] = []
    for node in conditions:
        if node.op == "and":
            pieces += conjuncts(node.args)
        elif node.op == "forall" and node.value.kind == "index":
            pieces += [replace(node, args=(part,)) for part in conjuncts(node.args)]
        else:
            pieces.append(node)
    return tuple(pieces)


def is_equation(condition: Expr) -> bool:
    return is_equation(condition.args[0]) if condition.op == "forall" else condition.written.op == "=="


def conditions_in(condition: Expr) -> Iterator[Expr]:
    """The condition and those that it is made of, but none that only says where a term is defined."""
    yield condition
    for arg in condition.args:
        yield from conditions_in(arg) if arg.shape is None else ()


def has_equation(condition: Expr) -> bool:
    return any(part.written.op == "==" for part in conditions_in(condition))


def pinned(conditions: Iterable[Expr]) -> set[str]:
    """The variables of the conditions that hold an equation."""
    return {name for condition in conditions if has_equation(condition) for name in condition.free}


def retyped(claim: Claim) -> Claim:
    """The claim with `simplex` or `stochastic` for each variable whose assumptions say that much, in any words.

    It is a guess from a few values. So it serves to propose points, and never to judge them.
    """
    pieces, types, totals = conjuncts(claim.assumptions), dict[Variable, Variable](), set[Expr]()
    for variable in claim.variables:
        if variable.kind in _AS_PROBABILITIES and (found := _totals(claim, variable, pieces)):
            types[variable] = replace(variable, kind=_AS_PROBABILITIES[variable.kind])
            totals.update(found)
    if not types:
        return claim
    declared = tuple(types.get(variable, variable) for variable in claim.declared)
    return replace(claim, declared=declared, assumptions=tuple(c for c in pieces if c not in totals))


def typed_too(claim: Claim) -> Claim:
    """The claim with those types and with all its assumptions, so that each of its points is one of the claim's."""
    return replace(retyped(claim), assumptions=claim.assumptions)


def _totals(claim: Claim, variable: Variable, pieces: tuple[Expr, ...]) -> list[Expr]:
    """The conditions that the variable sums to 1, if another keeps its entries from being negative."""
    equations = [c for c in pieces if c.free == {variable.name} and is_equation(c)]
    scalars = {v.name: exact([[_SMALL]]) for v in claim.variables if v.kind == "positive"}
    point, kind = Point(dict.fromkeys(claim.sizes, 3), scalars), _AS_PROBABILITIES[variable.kind]
    if not equations:
        return []
    weights = exact((2 + np.arange(np.prod(point.dims(variable)))).reshape(point.dims(variable)).tolist())
    inside = [normalised(kind, weights**k) for k in (1, 2)]

    def altered(*changes: tuple[int, int | slice, Fraction]) -> Matrix:
        rows = as_rows(kind, inside[0]).copy()
        for row, column, factor in changes:
            rows[row, column] *= factor
        return as_rows(kind, rows)

    def separates(condition: Expr, outside: list[Matrix]) -> bool:
        return all(
            outcome((condition,), None, point.updated(variable.name, value), Meter(limit=_PROBE_WORK)).status is status
            for status, values in ((Status.HOLDS, inside), (Status.EXCLUDED, outside))
            for value in values
        )

    less, more = (0, slice(None), Fraction(1, 2)), (-1, slice(None), Fraction(3, 2))
    scaled = [altered(less), altered(more), altered(less, more)]
    negative = [altered((0, -1, -_SMALL)), altered((-1, 0, -_SMALL))]
    signs = (c for c in pieces if c.free - scalars.keys() == {variable.name} and not is_equation(c))
    return [c for c in equations if separates(c, scaled)] if any(separates(c, negative) for c in signs) else []
