"""The choices and the numbers that a run is built from.

A run works on stacks of matrices: many in floats, or one in Fractions. So the same code builds both.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import isqrt
from typing import Any, Literal, TypeVar

import numpy as np

from matchproof.numerics.exact.field import mapped
from matchproof.theory.operators.stacks import Stack
from matchproof.theory.rationals import simplest

# Any number, a positive one, one from 0 to 1, and one from -1 to 1.
Range = Literal["real", "positive", "share", "signed"]
# A name, and the place of an entry.
Knob = tuple[Hashable, int]

# A larger matrix has its entries tied, and no coordinate of the search is larger than `REACH`.
MAX_SIDE, REACH = 5, 7.0

T = TypeVar("T")


@dataclass
class Recipe:
    """Sizes, and the choices and knobs that runs have asked for. A choice is made when it is first asked for."""

    sizes: dict[str, int]
    chooser: Callable[[Hashable, Sequence[Any]], Any]
    choices: dict[Hashable, Any] = field(default_factory=dict)
    # The first option of each choice, which is the plainest.
    plainest: dict[Hashable, Any] = field(default_factory=dict)
    ranges: dict[Knob, Range] = field(default_factory=dict)
    starts: dict[Hashable, int] = field(default_factory=dict)

    def pick(self, name: Hashable, options: Sequence[T]) -> T:
        if name not in self.choices or self.choices[name] not in options:
            self.choices[name] = self.chooser(name, options)
        self.plainest[name] = options[0]
        return self.choices[name]

    def numbers(self, coordinates: Stack) -> Stack:
        """The values of the knobs at points of the search, one in each row. The ends of a range are often hit."""
        x, ranges = coordinates.clip(-REACH, REACH), np.array([*self.ranges.values()])
        bounded = np.where(ranges == "share", (0.7 + x / 2).clip(0, 1), x.clip(-1, 1))
        return np.where(ranges == "real", np.sinh(x), np.where(ranges == "positive", np.exp(x), bounded))


@dataclass
class Knobs:
    """The numbers of one run, a row for each member of the stack. With none, it only notes which are asked for."""

    recipe: Recipe
    numbers: Stack | None

    def take(self, name: Hashable, among: Range, rows: int = 1, columns: int = 1) -> Stack:
        if max(rows, columns) > MAX_SIDE:
            # The first row and the first column stand apart, and so does the diagonal.
            corner = self.take(name := (name, "tied"), among, min(rows, 2), min(columns, 2))
            tied = corner[:, np.arange(rows).clip(max=1)[:, None], np.arange(columns).clip(max=1)]
            if (n := min(rows, columns)) > 1:
                tied[:, range(1, n), range(1, n)] = self.take((name, "diagonal"), among)[..., 0]
            return tied
        recipe, size = self.recipe, rows * columns
        if self.numbers is None:
            recipe.starts.setdefault(name, len(recipe.ranges))
            recipe.ranges |= {(name, k): among for k in range(size)}
            return np.full((1, rows, columns), 0.5)
        return self.numbers[:, recipe.starts[name] : recipe.starts[name] + size].reshape(-1, rows, columns)

    @property
    def zero(self) -> Stack:
        if self.numbers is not None and self.numbers.dtype == object:
            return np.full((1, 1, 1), Fraction(0))
        return np.zeros((1 if self.numbers is None else len(self.numbers), 1, 1))


def total(a: Stack) -> Stack:
    return a.sum(axis=(-2, -1), keepdims=True)


def or_one(a: Stack) -> Stack:
    return np.where(a == 0, a + 1, a)


def root(a: Stack, room: Fraction = Fraction(0)) -> Stack:
    """Square roots. That of a Fraction is exact if it is rational, and otherwise rounded up, by this share at most."""

    def above(x: Fraction) -> Fraction:
        whole, scale = isqrt(square := x.numerator * x.denominator * 100**40), x.denominator * 10**40
        if whole**2 == square:
            return Fraction(whole, scale)
        return simplest(near := Fraction(whole + 1, scale), near * (1 + room)) if room else Fraction(whole + 1, scale)

    return mapped(above, a) if a.dtype == object else np.sqrt(a)


def reflection(normal: Stack) -> Stack:
    return np.eye(normal.shape[-2], dtype=int) - 2 * normal * normal.mT / or_one(total(normal * normal))
