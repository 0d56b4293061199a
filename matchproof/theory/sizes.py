"""Sizes: an integer, a name, or sums and products of those. They are compared as polynomials."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from math import prod
from typing import Any

# The names in a product, sorted, and its coefficient.
Term = tuple[tuple[str, ...], int]


@dataclass(frozen=True)
class CompoundSize:
    """A polynomial that is neither a number nor one name. Its coefficients are positive, so it is at least 1."""

    terms: tuple[Term, ...]

    def __str__(self) -> str:
        return " + ".join("*".join([str(c)] * (c != 1 or not names) + [*names]) for names, c in self.terms)


Size = int | str | CompoundSize
Shape = tuple[Size, Size]
SCALAR: Shape = (1, 1)


def terms(size: Size) -> tuple[Term, ...]:
    if isinstance(size, CompoundSize):
        return size.terms
    return (((), size),) if isinstance(size, int) else (((size,), 1),)


def from_terms(parts: Iterable[Term]) -> Size:
    """The sum of the terms, in the one form that equal polynomials share."""
    merged = Counter[tuple[str, ...]]()
    for names, coefficient in parts:
        merged[tuple(sorted(names))] += coefficient
    match ordered := sorted(merged.items(), key=lambda term: (-len(term[0]), term[0])):
        case [((), number)]:
            return number
        case [((name,), 1)]:
            return name
    return CompoundSize(tuple(ordered))


def plus(a: Size, b: Size) -> Size:
    return from_terms((*terms(a), *terms(b)))


def times(a: Size, b: Size) -> Size:
    return from_terms((left + right, c * d) for left, c in terms(a) for right, d in terms(b))


def names_in(size: Size) -> list[str]:
    return [name for names, _ in terms(size) for name in names]


def substituted(size: Size, values: Mapping[Size, Size]) -> Size:
    """The size with each name in `values` replaced."""
    if not isinstance(size, CompoundSize):
        return values.get(size, size)
    products = ([c, *(values.get(name, name) for name in names)] for names, c in size.terms)
    return reduce(plus, (reduce(times, factors) for factors in products))


def length(size: Size, values: Mapping[str, Any]) -> Any:
    """The value of the size, given a number or a symbol for each name."""
    if isinstance(size, CompoundSize):
        return sum(c * prod(values[name] for name in names) for names, c in size.terms)
    return size if isinstance(size, int) else values[size]


def least(size: Size) -> int:
    """The smallest value of the size, which it has when each name is 1."""
    return sum(c for _, c in terms(size))


def extent(shape: Shape, values: Mapping[str, int]) -> tuple[int, int]:
    """The rows and columns of a shape at these sizes."""
    return length(shape[0], values), length(shape[1], values)
