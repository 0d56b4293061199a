"""The values of the names at one place in a tree, and the exact arithmetic that operators are computed with."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from dataclasses import field as default
from fractions import Fraction
from math import prod
from typing import Any, Self

from flint import arb, fmpq

from matchproof.numerics.exact import elimination
from matchproof.numerics.exact.duals import Duals
from matchproof.numerics.exact.field import (
    MAX_BITS,
    NEGATIVE_BASE,
    Field,
    Matrix,
    Number,
    Undecided,
    Undefined,
    filled,
    mapped,
    multiplied,
)
from matchproof.numerics.exact.integrand import Integrand, Integrands
from matchproof.numerics.exact.polynomial import Polynomial, known, unknowns
from matchproof.numerics.exact.spectra import SelfAdjoint
from matchproof.theory.operators.readers import Exact
from matchproof.theory.sizes import SCALAR, Shape, Size, extent
from matchproof.theory.tree import Expr, Variable


@dataclass
class Meter:
    """Counts work. Budgets are in work and not in seconds, so that a seed fixes the result."""

    spent: int = 0
    # An evaluation that passes this is undecided.
    limit: int | None = None
    # The part of `spent` that went on integrals and spectra, which cost the same in every field.
    on_balls: int = 0

    def spend_on_balls(self, work: int) -> None:
        self.spent += work
        self.on_balls += work


class Region(ABC):
    """A part of the values of some unknowns, in which polynomials in them have signs. It lies in the scope `at`."""

    def __init__(self, at: Scope) -> None:
        self.at, self.level = at, getattr(at.field, "level", 0)

    @abstractmethod
    def sign(self, x: Polynomial, *, weakly: bool = False) -> int:
        """The sign all over the region, which may shrink for that. `weakly` allows either sign where x is zero."""

    def binding(self, values: dict[str, Matrix]) -> Scope:
        """The scope in which the unknowns in these values lie in the region."""
        inner = self.at.binding(values)
        inner.region = self
        return inner


@dataclass
class Scope(Exact):
    field: Field
    sizes: dict[str, int]
    # A matrix, or for a function, a sequence or a law its `AbstractValue`.
    values: dict[str, Any]
    meter: Meter
    # The scope outside the innermost binder, and the names bound there.
    outer: Scope | None = None
    bound: frozenset[str] = frozenset()
    depth: int = 0
    memo: dict[Expr, Matrix] = default(default_factory=dict)
    # For each `derivative` node, its value along every axis.
    partials: dict[Expr, list[Matrix]] = default(default_factory=dict)
    region: Region | None = default(default=None, kw_only=True)

    @abstractmethod
    def value(self, node: Expr) -> Matrix: ...

    @abstractmethod
    def holds(self, node: Expr) -> bool: ...

    @abstractmethod
    def is_symmetric(self, node: Expr) -> bool: ...

    @abstractmethod
    def signed_square(self, node: Expr) -> Matrix: ...

    def has_root_factor(self, node: Expr) -> bool:
        """Whether `signed_square` is simpler than the value."""
        if node.op in ("*", "/") and node.shape == SCALAR:
            return any(map(self.has_root_factor, node.args))
        return node.op in ("norm", "sqrt")

    def binding(self, values: dict[str, Matrix], field: Field | None = None) -> Self:
        """The scope inside a binder. `field` extends this one, if the values need that."""
        merged = self.values | values
        inner = type(self)(field or self.field, self.sizes, merged, self.meter, self, frozenset(values), self.depth + 1)
        inner.region = None if field else self.region
        return inner

    def generic(self, *variables: Variable) -> Self:
        """The scope in which the entries of these variables are unknowns."""
        one = self.number(1)
        return self.binding({v.name: unknowns(self.depth, v, self.dims(v.shape), one) for v in variables})

    def cases(self, index: Variable) -> Iterator[Self]:
        """The scopes in which an index takes each position."""
        return (self.binding({index.name: unit}) for unit in self.units(index))

    def dims(self, shape: Shape) -> tuple[int, int]:
        return extent(shape, self.sizes)

    def units(self, index: Variable) -> list[Matrix]:
        n = self.dims(index.shape)[0]
        return [self.unit(n, k) for k in range(n)]

    def unit(self, n: int, k: int) -> Matrix:
        unit = filled(n, 1, self.number(0))
        unit[k, 0] = self.number(1)
        return unit

    def position(self, unit: Matrix) -> int:
        return next(k for k, entry in enumerate(unit.flat) if entry != 0)

    def require(self, holds: bool, otherwise: str) -> None:
        if not holds:
            raise Undefined(otherwise)

    def number(self, value: int | Fraction | arb) -> Number:
        return self.field.number(value)

    def _region_of(self, x: Number) -> Region | None:
        """The region that gives x its sign. None does under a limit that was opened inside it."""
        region = self.region if isinstance(x, Polynomial) else None
        return region if region and region.level == getattr(self.field, "level", 0) else None

    def sign(self, x: Number) -> int:
        return region.sign(x) if self.region and (region := self._region_of(x)) else self.field.sign(known(x))

    def absolute(self, x: Number) -> Number:
        return self.larger(x, -x) if self._region_of(x) else self.field.absolute(known(x))

    def larger(self, a: Number, b: Number) -> Number:
        if isinstance(a, Polynomial) or isinstance(b, Polynomial):
            if region := self._region_of(gap := b - a):
                return b if region.sign(gap, weakly=True) > 0 else a
            # Their difference may hold no unknown.
            return a + self.field.larger(self.number(0), known(gap))
        return self.field.larger(a, b)

    def exp(self, x: Number) -> Number:
        return self.field.exp(known(x))

    def log(self, x: Number) -> Number:
        return self.field.log(known(x))

    def pi(self) -> Number:
        return self.field.pi()

    def reciprocal(self, x: Number) -> Number:
        self.require(self.sign(x) != 0, "division by zero")
        return self.number(1) / known(x)

    def power(self, base: Number, exponent: Number) -> Number:
        exponent = known(exponent)
        try:
            k = self.field.integer(exponent)
        except Undecided:
            if self.sign(base) <= 0:
                raise
            k = None
        if k is not None and abs(k) <= 1000:
            return self.integer_power(base if k >= 0 else self.reciprocal(base), abs(k))
        if k is None and isinstance(exponent, fmpq) and exponent > 0:
            return self.field.root(known(base), exponent)
        sign = self.sign(base := known(base))
        if sign == 0:
            return base if self.sign(exponent) > 0 else self.reciprocal(base)
        if sign > 0:
            return self.field.power(base, exponent)
        if k is None:
            raise Undefined(NEGATIVE_BASE)
        return self.field.power(-base, exponent) * self.number(-1 if k % 2 else 1)

    def integer_power(self, base: Number, k: int) -> Number:
        if hasattr(base, "height_bits") and base.height_bits() * k > MAX_BITS:
            raise Undecided("a power is too large to hold exactly")
        if k <= 1:
            return base if k else self.number(1)
        half = self.integer_power(base, k // 2)
        return half * half * base if k % 2 else half * half

    def is_zero(self, matrix: Matrix) -> bool:
        """Whether every entry is zero. One that is certainly not settles it, even if others are in doubt."""
        if self.region and any(map(self._region_of, matrix.flat)):
            return not any(map(self.sign, matrix.flat))
        return elimination.first_nonzero(self.field, matrix.flat) is None

    def is_positive(self, matrix: Matrix, *, strictly: bool = False) -> bool:
        """Whether the matrix is positive semidefinite, or definite."""
        self.meter.spent += matrix.size // 2
        return elimination.is_positive(self.field, matrix, strictly=strictly)

    def identity(self, n: int) -> Matrix:
        return elimination.identity(self.field, n)

    def scaled(self, a: Matrix, factor: Number) -> Matrix:
        return a * filled(1, 1, factor)

    def self_adjoint(self, a: Matrix, weights: Matrix | None = None) -> SelfAdjoint:
        weights = filled(len(a), 1, self.number(1)) if weights is None else weights
        return SelfAdjoint(self.field, mapped(known, a), weights, self.meter.spend_on_balls)

    # The rest run along a size. They are told it for the sake of `Window`.

    def product(self, a: Matrix, b: Matrix, sizes: tuple[Size, Size, Size]) -> Matrix:
        return multiplied(a, b)

    def total(self, entries: Matrix, size: Size) -> Number:
        return entries.sum()

    def product_of_entries(self, entries: Matrix, size: Size) -> Number:
        return prod(entries)

    def congruent_blocks(self, a: Matrix, shape: Shape) -> list[Matrix]:
        """Matrices that are all positive semidefinite, or all definite, exactly when this one is."""
        return [a]

    def largest_eigenvalue(self, a: Matrix, shape: Shape) -> Number:
        if self._is_random(a):
            return Integrand.largest_eigenvalue(a)
        return self.self_adjoint(a).largest_eigenvalue()

    def matrix_root(self, a: Matrix, shape: Shape) -> Matrix:
        return self.self_adjoint(a).root()

    def trace_of_root(self, a: Matrix, shape: Shape) -> Number:
        if self._is_random(a):
            return Integrand.unintegrable((self.power(Integrand.largest_eigenvalue(a), fmpq(1, 2)) * len(a)).above)
        return self.self_adjoint(a).trace_of_root()

    def _is_random(self, a: Matrix) -> bool:
        return len(a) > 1 and isinstance(self.field, Integrands) and any(map(self.field.varies, a.flat))

    def sum_of_squares(self, a: Matrix, shape: Shape) -> Number:
        return (a * a).sum()

    def norm(self, a: Matrix, shape: Shape) -> Number:
        square, field = self.sum_of_squares(a, shape), self.field
        if isinstance(field, Duals) and field.varies(square) and not field.outer.sign(square.value):
            return field.kinked(self.number(0))
        return self.power(square, self.number(Fraction(1, 2)))

    def inverse(self, a: Matrix, shape: Shape) -> Matrix:
        return elimination.inv(self.field, a)

    def pseudo_inverse(self, a: Matrix, shape: Shape) -> Matrix:
        return elimination.pinv(self.field, a)

    def determinant(self, a: Matrix, shape: Shape) -> Number:
        return elimination.det(self.field, a)

    def rank(self, a: Matrix, shape: Shape) -> Number:
        return self.number(elimination.rank(self.field, a))
