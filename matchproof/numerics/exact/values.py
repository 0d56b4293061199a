"""The values in a point that are no matrices: the first terms of a sequence, and a finite law."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from matchproof.numerics.exact.field import Matrix


class AbstractValue(ABC):
    """A sequence, a law or a function. Like an array it has a `size`, and its numbers are in `flat`."""

    @abstractmethod
    def numbers(self) -> list[Any]: ...

    @cached_property
    def flat(self) -> tuple[Any, ...]:
        return tuple(self.numbers())

    @property
    def size(self) -> int:
        return len(self.flat)

    @property
    def key(self) -> Hashable:
        """What tells it from the other values of its variable."""
        return self.flat


@dataclass(frozen=True, eq=False)
class Terms(AbstractValue):
    """The first terms of a sequence, at least one. Reading a later one is undecided."""

    terms: tuple[Matrix, ...]

    def __post_init__(self) -> None:
        if not self.terms:
            raise ValueError("a sequence needs at least one term")

    def numbers(self) -> list[Any]:
        return [x for term in self.terms for x in term.flat]

    def updated(self, position: int, term: Matrix) -> Terms:
        return Terms((*self.terms[:position], term, *self.terms[position + 1 :]))

    def mapped(self, function: Callable[[Matrix], Matrix]) -> Terms:
        return Terms(tuple(map(function, self.terms)))


@dataclass(frozen=True, eq=False)
class FiniteLaw(AbstractValue):
    """A law that takes each atom with its weight. Atoms may repeat."""

    atoms: tuple[Matrix, ...]
    weights: tuple[Fraction, ...]

    def __post_init__(self) -> None:
        if len(self.atoms) != len(self.weights):
            raise ValueError("a law needs one weight for each atom")
        if not all(isinstance(w, Fraction) and w > 0 for w in self.weights) or sum(self.weights) != 1:
            raise ValueError("the weights of a law are positive rationals that add up to 1")

    @staticmethod
    def of(atoms: list[Matrix], weights: list[Fraction]) -> FiniteLaw:
        """The law with weights in these proportions, and with equal atoms merged."""
        merged: dict[Hashable, tuple[Matrix, Fraction]] = {}
        for atom, weight in zip(atoms, weights, strict=True):
            key = tuple(atom.flat)
            merged[key] = atom, Fraction(weight) / sum(weights) + (merged[key][1] if key in merged else 0)
        return FiniteLaw(*map(tuple, zip(*merged.values(), strict=True)))

    def numbers(self) -> list[Any]:
        return [*(x for atom in self.atoms for x in atom.flat), *self.weights]

    def mapped(self, function: Callable[[Matrix], Matrix]) -> FiniteLaw:
        return FiniteLaw.of(list(map(function, self.atoms)), list(self.weights))
