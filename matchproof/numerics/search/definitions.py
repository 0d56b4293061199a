"""Irrational values for a variable that an assumption defines, as in p == softmax(x). They are SymPy constants."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from matchproof.numerics.exact.field import Field, Matrix, Number, Undecided, Undefined, mapped
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.rational import RationalField, precise
from matchproof.numerics.exact.scope import Meter
from matchproof.theory.operators import hints_of
from matchproof.theory.tree import Expr

# The most entries of a value, and characters of an entry.
MAX_ENTRIES, MAX_LENGTH = 4, 120
SYMPY_COST = 30
# What a report could not hold as a formula in roots, exp, log and pi.
_UNWRITTEN = ("E", "limit", "diff", "derivative")


class _Formulas(Field):
    """SymPy's constants. They only suggest a point, which is then judged like any other."""

    def __init__(self) -> None:
        import sympy

        self._sympy = sympy

    def number(self, value: Any) -> Number:
        return self._sympy.Rational(value.numerator, value.denominator) if isinstance(value, int | Fraction) else value

    def sign(self, x: Number) -> int:
        field = RationalField()
        return field.sign(field.number(x))

    def power(self, base: Number, exponent: Number) -> Number:
        return _moderate(base) ** _moderate(exponent)

    def integer(self, x: Number) -> int | None:
        return int(_moderate(x)) if x.is_Integer else None

    def exp(self, x: Number) -> Number:
        return self._sympy.exp(_moderate(x))

    def log(self, x: Number) -> Number:
        return self._sympy.log(_moderate(x))

    def pi(self) -> Number:
        return self._sympy.pi

    def enclosed(self, *_: Any) -> Number:
        raise Undecided("a ball is not written")

    def real_roots(self, *_: Any) -> Any:
        raise Undecided("the root of a polynomial is not written")


def _moderate(x: Number) -> Number:
    """The constant, unless SymPy could take long over it."""
    if len(str(x)) > MAX_LENGTH or any(max(abs(r.p), r.q) > 1000 for r in x.atoms() if r.is_Rational):
        raise Undecided("a formula is too long")
    return x


def defined_values(point: Point, name: str, condition: Expr, meter: Meter) -> Iterator[Matrix]:
    """The value of the other side, if the condition is an equation with just this variable on one side."""
    for side, term in (condition.args, condition.args[::-1]) if condition.op == "==" else ():
        is_defined = side.op == "var" and side.value.name == name and name not in term.free
        if is_defined and point.values[name].size <= MAX_ENTRIES and all(map(_is_written, term.walk())):
            own = Meter()
            try:
                with precise():
                    value = mapped(_moderate, point.evaluator(_Formulas(), own).value(term))
            except (Undecided, Undefined):
                continue
            finally:
                meter.spent += SYMPY_COST * own.spent
            yield mapped(lambda x: Fraction(x.p, x.q) if x.is_Rational else x, value)


def _is_written(node: Expr) -> bool:
    hints = hints_of(node.op)
    return node.op not in _UNWRITTEN and not (hints.reads_spectrum or hints.reads_rank)
