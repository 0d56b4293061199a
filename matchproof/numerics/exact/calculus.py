"""Exact limits and derivatives."""

from matchproof.numerics.exact.field import Matrix, Number, Undecided, Undefined, filled, mapped
from matchproof.numerics.exact.polynomial import Polynomial, terms_of
from matchproof.numerics.exact.scope import Scope
from matchproof.theory.tree import Expr


def value(at: Scope, node: Expr) -> Matrix:
    body, name, before = node.args[0], node.value.name, at.meter.spent
    if node.op == "diff":
        result = _derivative(at, body, name)
    else:
        with at.field.infinity() as large:
            result = _limit(at, at.binding({name: filled(1, 1, large)}).value(body))
    # Arithmetic on functions costs several times that on numbers.
    at.meter.spent += 5 * (at.meter.spent - before)
    return result


def _limit(at: Scope, matrix: Matrix) -> Matrix:
    def of_entry(x: Number) -> Number:
        if not isinstance(x, Polynomial):
            return at.field.limit(x)
        try:
            return x.mapped(at.field.limit)
        except Undefined:
            # A degenerate law may never reach the term that diverges.
            raise Undecided("a limit diverges for some values of a bound variable") from None

    return mapped(of_entry, matrix)


def _derivative(at: Scope, body: Expr, name: str) -> Matrix:
    """The definition itself: both one-sided difference quotients must have one finite limit."""
    centre, field, sides = at.value(body), at.field, []
    for direction in (1, -1):
        with field.infinity() as large:
            step = field.number(direction) / large
            rise = at.binding({name: at.values[name] + filled(1, 1, step)}).value(body) - centre
            try:
                sides.append(_limit(at, rise * filled(1, 1, field.number(1) / step)))
            except Undefined:
                raise Undefined("diff where the slope is infinite") from None
    if any(at.sign(c) for gap in (sides[0] - sides[1]).flat for c in terms_of(gap).values()):
        if any(isinstance(gap, Polynomial) for gap in (sides[0] - sides[1]).flat):
            raise Undecided("a kink for some values of a bound variable")
        raise Undefined("diff at a kink")
    return sides[0]


def along(at: Scope, node: Expr) -> Matrix:
    """The Fréchet derivative at a point, applied to a direction."""
    raise Undecided("a gradient is not evaluated here")
