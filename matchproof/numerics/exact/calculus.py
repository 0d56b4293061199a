"""Exact limits, and slopes along a line."""

from collections.abc import Iterator
from contextlib import contextmanager

from matchproof.numerics.exact.field import Matrix, Number, Undecided, Undefined, filled, mapped
from matchproof.numerics.exact.polynomial import Polynomial, terms_of
from matchproof.numerics.exact.scope import Scope
from matchproof.theory.tree import Expr


def limit(at: Scope, node: Expr) -> Matrix:
    with _on_functions(at), at.field.infinity() as large:
        return _limit(at, at.binding({node.value.name: filled(1, 1, large)}).value(node.args[0]))


@contextmanager
def _on_functions(at: Scope) -> Iterator[None]:
    """Arithmetic on functions costs several times that on numbers."""
    before = at.meter.spent
    yield
    at.meter.spent += 5 * (at.meter.spent - before)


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


def two_sided(at: Scope, body: Expr, name: str, point: Matrix, direction: Matrix) -> Matrix:
    """The slope along one line, by the definition: both one-sided difference quotients must have one finite limit."""
    field, sides = at.field, []
    with _on_functions(at):
        centre = (at if at.values.get(name) is point else at.binding({name: point})).value(body)
        for side in (1, -1):
            with field.infinity() as large:
                step = field.number(side) / large
                try:
                    rise = at.binding({name: point + at.scaled(direction, step)}).value(body) - centre
                except Undefined as error:
                    raise Undefined(f"a derivative at the edge of a domain (nearby: {error})") from None
                try:
                    sides.append(_limit(at, rise * filled(1, 1, field.number(1) / step)))
                except Undefined:
                    raise Undefined("a derivative where the slope is infinite") from None
    if any(at.sign(c) for gap in (sides[0] - sides[1]).flat for c in terms_of(gap).values()):
        if any(isinstance(gap, Polynomial) for gap in (sides[0] - sides[1]).flat):
            raise Undecided("a kink for some values of a bound variable")
        raise Undefined("a derivative at a kink")
    return sides[0]
