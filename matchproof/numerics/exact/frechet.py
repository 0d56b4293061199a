"""Fréchet derivatives: found by dual numbers where a function is smooth, and denied by one-sided slopes where not."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from matchproof.numerics.exact import calculus
from matchproof.numerics.exact.duals import Duals
from matchproof.numerics.exact.field import (
    Matrix,
    NeedsSymbols,
    Number,
    Undecided,
    Undefined,
    filled,
    is_plain_zero,
    mapped,
)
from matchproof.numerics.exact.polynomial import Polynomial
from matchproof.numerics.exact.scope import Scope
from matchproof.theory.sizes import extent
from matchproof.theory.tree import Expr, Variable

# Along how many axes one-sided slopes are taken.
MAX_AXES = 6


def along(at: Scope, node: Expr) -> Matrix:
    """The value of a `derivative` node: the derivative of its body at a point, applied to a direction."""
    (body, place, _), x = node.args, node.value
    point, direction = at.value(place), at.value(node.args[2])
    if point.shape != extent(x.shape, at.sizes):
        # At a large size each direction has a symmetry of its own, so they cannot share an evaluation.
        return partials(at, body, x, point, [direction])[0]
    home, names = at, body.free - {x.name} | place.free
    while home.outer and not names & home.bound:
        home = home.outer
    if node not in home.partials:
        axes = [at.unit(point.size, k).reshape(point.shape) for k in range(point.size)]
        home.partials[node] = partials(home, body, x, point, axes)
    pairs = zip(home.partials[node], direction.flat, strict=True)
    terms = (at.scaled(partial, c) for partial, c in pairs if not is_plain_zero(c))
    return sum(terms, filled(*at.dims(node.dims), at.number(0)))


def slope(at: Scope, node: Expr) -> Matrix:
    """The value of a `diff` node. Where its definition is not settled, as for an eigenvalue, dual numbers may do."""
    body, name = node.args[0], node.value.name
    try:
        return calculus.two_sided(at, body, name, at.values[name], at.unit(1, 0))
    except NeedsSymbols:
        raise
    except Undecided as doubt:
        try:
            return _by_duals(at, body, name, at.values[name], [at.unit(1, 0)])[0]
        except NeedsSymbols:
            raise
        except Undecided:
            raise doubt from None


def partials(at: Scope, body: Expr, x: Variable, point: Matrix, directions: list[Matrix]) -> list[Matrix]:
    """The derivative along each direction, if the body is differentiable at the point."""
    try:
        return _by_duals(at, body, x.name, point, directions)
    except NeedsSymbols:
        raise
    except Undecided:
        if point.size == 1:
            # On a line, equal slopes from both sides are all that it takes.
            return [calculus.two_sided(at, body, x.name, point, direction) for direction in directions]
        _refuse_kink(at, body, x, point, directions)
        raise


def _by_duals(at: Scope, body: Expr, name: str, point: Matrix, directions: list[Matrix]) -> list[Matrix]:
    field, before, moving = Duals(at.field, at.depth + 1), at.meter.spent, point.copy()
    for place in np.ndindex(point.shape):
        slopes = {k: direction[place] for k, direction in enumerate(directions) if not is_plain_zero(direction[place])}
        moving[place] = field.moving(at.number(0), slopes) + point[place]
    try:
        value = at.binding({name: moving}, field).value(body)
    finally:
        # Arithmetic on dual numbers costs more with each slope.
        at.meter.spent += (1 + len(directions) // 6) * (at.meter.spent - before)

    def partial(k: int) -> Matrix:
        def of_entry(x: Number) -> Number:
            return x.mapped(of_entry) if isinstance(x, Polynomial) else field.slope(x, k)

        return mapped(of_entry, value)

    return [partial(k) for k in range(len(directions))]


def _refuse_kink(at: Scope, body: Expr, x: Variable, point: Matrix, axes: list[Matrix]) -> None:
    """Raises Undefined if a direction has no slope, or if the slopes of some directions do not add up."""
    doubt = None
    slopes: list[Matrix] = []
    for direction in _probes(at, point, axes):
        try:
            slopes.append(calculus.two_sided(at, body, x.name, point, direction))
        except NeedsSymbols as error:
            doubt = error
        except Undecided:
            continue
    if doubt:
        raise doubt
    if len(slopes) == point.size + 1 == len(axes) + 1:
        gap = slopes[0] - sum(slope * (k + 1) for k, slope in enumerate(slopes[1:]))
        with suppress(Undecided):
            if not at.is_zero(gap):
                raise Undefined("a derivative where the slopes along the axes do not give those between them")


def _probes(at: Scope, point: Matrix, axes: list[Matrix]) -> Iterator[Matrix]:
    """The direction Σ (k + 1)·axis k, which crosses most kinks, and then some axes. At a large size, all ones."""
    if len(axes) == point.size:
        yield sum((axis * (k + 1) for k, axis in enumerate(axes[1:], 1)), axes[0])
    else:
        yield np.full_like(point, at.number(1))
    yield from axes[:MAX_AXES]
