"""Arithmetic on printed figures."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from matchproof.tables.audit.budget import spend
from matchproof.tables.audit.figures import Figure
from matchproof.tables.audit.interval import Interval

_ONE, _HUNDRED = Interval.around(Fraction(1)), Interval.around(Fraction(100))
OPERATIONS: dict[str, Callable[..., Interval]] = {
    "+": operator.add,
    "−": operator.sub,
    "×": operator.mul,
    "/": operator.truediv,
    "negative": operator.neg,
    "abs": abs,
    "change": lambda old, new: (new / old - _ONE) * _HUNDRED,
    "sum": lambda *parts: reduce(operator.add, parts),
    "mean": lambda *parts: reduce(operator.add, parts) / Interval.around(Fraction(len(parts))),
    "min": lambda *parts: Interval(min(part.low for part in parts), min(part.high for part in parts)),
    "max": lambda *parts: Interval(max(part.low for part in parts), max(part.high for part in parts)),
}
_BINDING = {"+": 1, "−": 1, "×": 2, "/": 2}


@dataclass(frozen=True)
class Operation:
    name: str
    parts: tuple["Term", ...]


Term = Figure | Operation


def figures(term: Term) -> Iterator[Figure]:
    if isinstance(term, Figure):
        yield term
    else:
        spend(len(term.parts) // 4)
        for part in term.parts:
            yield from figures(part)


def mapped(term: Term, change: Callable[[Figure], Figure]) -> Term:
    if isinstance(term, Figure):
        return change(term)
    spend(len(term.parts) // 4)
    return Operation(term.name, tuple(mapped(part, change) for part in term.parts))


def enclosure(term: Term, box: Mapping[Figure, Interval] | None = None) -> Interval:
    """An interval that holds every value of the term. It is exact if no figure of positive width occurs twice."""
    if isinstance(term, Figure):
        return box[term] if box and term in box else term.interval
    return OPERATIONS[term.name](*(enclosure(part, box) for part in term.parts))


def as_printed(term: Term) -> Fraction:
    """The value of the term with each figure taken exactly as printed."""
    return enclosure(term, {figure: Interval.around(figure.value) for figure in figures(term)}).low


def shown(term: Term, binding: int = 0) -> str:
    """The term as text, in brackets if it binds less tightly than `binding`."""
    if isinstance(term, Figure):
        return f"({term.text})" if binding > 1 and term.text[0] in "−-+" else term.text
    if term.name == "negative":
        return "−" + shown(term.parts[0], 3)
    if own := _BINDING.get(term.name):
        text = f"{shown(term.parts[0], own)} {term.name} {shown(term.parts[1], own + 1)}"
        return f"({text})" if own < binding else text
    parts = [shown(part) for part in term.parts]
    return f"{term.name}({', '.join(parts if len(parts) < 7 else [*parts[:3], '…', parts[-1]])})"
