"""Formulas over rational functions, as SMT-LIB text. Python's True and False stand for themselves."""

import operator
from collections.abc import Iterable
from typing import Any

from flint import fmpq

from matchproof.numerics.exact.field import Number, Undecided
from matchproof.numerics.exact.polynomial import known
from matchproof.numerics.exact.rational import Germ

MAX_TERMS, MAX_DEGREE = 600, 40

Formula = str | bool

_RELATIONS = {"=": operator.eq, ">": operator.gt, ">=": operator.ge}


class CannotEncode(Undecided):
    """The claim is not real algebra at these sizes, or is too large to write out."""


class TooLarge(CannotEncode):
    """The polynomials grew too large on the way."""


class Ratio(Germ):
    """A rational function in lowest terms. Its denominator is not zero wherever what built it is defined."""

    __slots__ = ()

    def __init__(self, top: Any, bottom: Any) -> None:
        if len(top) + len(bottom) > MAX_TERMS or max(top.total_degree(), bottom.total_degree()) > MAX_DEGREE:
            raise TooLarge("the polynomials are too large")
        super().__init__(top, bottom)


def _joined(word: str, parts: Iterable[Formula], absorbing: bool) -> Formula:
    kept = list(dict.fromkeys(part for part in parts if part is not (not absorbing)))
    if absorbing in kept or not kept:
        return absorbing == bool(kept)
    return kept[0] if len(kept) == 1 else f"({word} {' '.join(map(str, kept))})"


def every(*parts: Formula) -> Formula:
    return _joined("and", parts, absorbing=False)


def some(*parts: Formula) -> Formula:
    return _joined("or", parts, absorbing=True)


def negated(part: Formula) -> Formula:
    return not part if isinstance(part, bool) else f"(not {part})"


def _numeral(c: Any) -> str:
    text = f"{abs(c.p)}.0" if c.q == 1 else f"(/ {abs(c.p)}.0 {c.q}.0)"
    return f"(- {text})" if c < 0 else text


def _atom(relation: str, polynomial: Any) -> Formula:
    if polynomial.is_constant():
        return _RELATIONS[relation](fmpq(0) if polynomial.is_zero() else polynomial.leading_coefficient(), 0)
    terms = (
        f"(* {_numeral(c)}{''.join(f' x{k}' * int(power) for k, power in enumerate(powers) if power) or ' 1.0'})"
        for powers, c in polynomial.terms()
    )
    return f"({relation} (+ {' '.join(terms)}) 0.0)"


def compared(x: Number, relation: str) -> Formula:
    """The formula x = 0, x > 0 or x >= 0, with no division: z3 lets 1/0 be any number."""
    if not isinstance(known(x), Germ):
        return _RELATIONS[relation](x, 0)
    if relation == "=" or x.bottom.is_constant():
        return _atom(relation, x.top)
    return some(*(every(_atom(">", side * x.bottom), _atom(relation, side * x.top)) for side in (1, -1)))


def vanishing(entries: Iterable[Number]) -> Formula:
    return every(*(compared(x, "=") for x in entries))
