"""Gradients of functions, and what convexity settles: subgradients, and `forall` at a least point."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from matchproof.numerics.exact import elimination, frechet
from matchproof.numerics.exact.composition import Composition
from matchproof.numerics.exact.field import Matrix, NeedsSymbols, Undecided, Undefined, filled
from matchproof.numerics.exact.scope import Scope
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import Expr, Variable

MAX_DEPENDENT = 8


def is_plain_call(body: Expr, x: Variable) -> bool:
    """Whether the body is f(x), for a function of the point."""
    return body.op == "apply" and body.args[1].op == "var" and body.args[1].value.name == x.name


def slopes(at: Scope, body: Expr, x: Variable, point: Matrix) -> list[Matrix]:
    """The transposed Jacobian of the body. At a kink of a function of the point, those of the pieces that meet."""
    if is_plain_call(body, x):
        return at.values[body.args[0].value.name].slopes(at, point)
    axes = [at.unit(point.size, k).reshape(point.shape) for k in range(point.size)]
    return [np.vstack([partial.reshape(1, -1) for partial in frechet.partials(at, body, x, point, axes)])]


def gradient(at: Scope, body: Expr, x: Variable, point: Matrix) -> Matrix:
    first, *others = slopes(at, body, x, point)
    at.require(all(at.is_zero(other - first) for other in others), "a derivative at a kink")
    return first


def is_in_hull(at: Scope, target: Matrix, corners: list[Matrix]) -> bool:
    """Whether a column is a mixture of these. By Carathéodory, it is then one of affinely independent ones."""
    if len(corners) == 1:
        return at.is_zero(target - corners[0])
    k = len(corners)
    system = np.vstack([np.hstack([*corners, target]), filled(1, k + 1, at.number(1))])
    at.meter.spent += system.size * k // 6
    reduced, pivots, _ = elimination.echelon(at.field, system, k + 1)
    if k in pivots:
        return False
    if (is_mixture := all(at.sign(weight) >= 0 for weight in reduced[: len(pivots), k])) or len(pivots) == k:
        return is_mixture
    if k > MAX_DEPENDENT:
        raise Undecided("too many pieces meet at one point")
    # Weights can move along a dependence until one of those that it involves is zero.
    free = next(j for j in range(k) if j not in pivots)
    involved = [free, *(j for row, j in enumerate(pivots) if at.sign(reduced[row, free]))]
    return any(is_in_hull(at, target, corners[:j] + corners[j + 1 :]) for j in involved)


def least_point(at: Scope, node: Expr) -> bool | None:
    """The truth of `forall(x, small <= large)`, if the gap or that of the logarithms is convex and has a least point.

    That takes in minimisers, and Hoeffding's lemma for a finite law. None if it is not settled in this way.
    """
    x, body = node.value, node.args[0]
    if node.op != "forall" or x.kind not in ("real", "positive", "vector", "matrix"):
        return None
    reading, is_whole = Composition(at, x), x.kind != "positive" and body.op != "implies"
    try:
        while body.op == "implies":
            _require_total(reading, body.args[0])
            body = body.args[1]
        if body.op not in ("<", "<=", ">", ">="):
            return None
        large, small = body.args if ">" in body.op else body.args[::-1]
        for gap in _convex_gaps(reading, large, small):
            for point in _points_in_play(at, body, x):
                with suppress(Undefined):
                    if is_in_hull(at, filled(point.size, 1, at.number(0)), slopes(at, gap, x, point)):
                        # What fails on the whole space may still hold on a part.
                        return at.binding({x.name: point}).holds(body) or (False if is_whole else None)
    except Undefined:
        return None
    return None


def _require_total(reading: Composition, condition: Expr) -> None:
    """Raises Undecided unless the condition is defined for every value."""
    if condition.shape is not None:
        reading.of(reading.scope, condition)
    elif condition.op not in ("and", "or", "not", "==", "!=", "<", "<=", ">", ">="):
        raise Undecided("a premise is not known to be defined everywhere")
    for arg in condition.args if condition.shape is None else ():
        _require_total(reading, arg)


def _convex_gaps(reading: Composition, large: Expr, small: Expr) -> Iterator[Expr]:
    """Convex functions such that, if the comparison holds where one is least, it holds everywhere."""
    at, scope, minus = reading.at, reading.scope, reading.at.number(-1)
    if (reading.of(scope, large) + reading.of(scope, small).times(at, minus)).is_convex(at):
        yield Expr("-", (large, small), SCALAR) if reading.x.name in small.free else large
    first, second = (reading.of_logarithm(scope, side) for side in (large, small))
    if first and second and (first + second.times(at, minus)).is_convex(at):
        yield Expr("-", tuple(Expr("log", (side,), SCALAR) for side in (large, small)), SCALAR)


def _points_in_play(at: Scope, body: Expr, x: Variable) -> Iterator[Matrix]:
    """The arguments of the functions in the body that do not depend on x, and zero."""
    calls = (node.written for node in body.walk() if node.written.op in ("apply", "call", "grad"))
    for place in dict.fromkeys(call.args[-1] for call in calls):
        if place.shape == x.shape and place.free <= at.values.keys() - {x.name}:
            try:
                yield at.value(place)
            except NeedsSymbols:
                raise
            except (Undecided, Undefined):
                continue
    yield filled(*at.dims(x.shape), at.number(0))
