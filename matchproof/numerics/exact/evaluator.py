"""The meaning of a tree, with every parameter a number."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from dataclasses import field as default
from fractions import Fraction
from functools import reduce
from typing import Any, Self

import numpy as np
from flint import fmpq

from matchproof.numerics.exact import calculus, elimination, means, quantifiers
from matchproof.numerics.exact.field import (
    MAX_BITS,
    NEGATIVE_BASE,
    Field,
    Matrix,
    Number,
    Undecided,
    Undefined,
    filled,
    multiplied,
    unknown_operator,
)
from matchproof.numerics.exact.polynomial import known, unknowns
from matchproof.theory.language.tree import COMPARISONS, SCALAR, Expr, Shape, Size, Variable, even_power_of_norm

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def _has_root_factor(node: Expr) -> bool:
    if node.op in ("*", "/") and node.shape == SCALAR:
        return any(map(_has_root_factor, node.args))
    return node.op in ("norm", "sqrt")


@dataclass
class Meter:
    """Counts work. Budgets are in work and not in seconds, so that a seed fixes the result."""

    spent: int = 0
    # An evaluation that passes this is undecided.
    limit: int | None = None
    # The part of `spent` that went on integrals, which cost the same in every field.
    integrating: int = 0

    def integrate(self, work: int) -> None:
        self.spent += work
        self.integrating += work


@dataclass
class Evaluator:
    field: Field
    sizes: dict[str, int]
    values: dict[str, Matrix]
    meter: Meter
    # The evaluator outside the innermost binder, and the names bound there.
    outer: Evaluator | None = None
    bound: frozenset[str] = frozenset()
    depth: int = 0
    memo: dict[Expr, Matrix] = default(default_factory=dict)

    def binding(self, values: dict[str, Matrix], field: Field | None = None) -> Self:
        """`field` extends this one, if the values need that."""
        merged = self.values | values
        return type(self)(field or self.field, self.sizes, merged, self.meter, self, frozenset(values), self.depth + 1)

    def generic(self, *variables: Variable) -> Self:
        """The scope in which the entries of these variables are unknowns."""
        one = self.field.number(1)
        return self.binding({v.name: unknowns(self.depth, v, self.dims(v.shape), one) for v in variables})

    def cases(self, index: Variable) -> Iterator[Self]:
        """The scopes in which an index takes each position."""
        return (self.binding({index.name: unit}) for unit in self.units(index))

    def dims(self, shape: Shape) -> tuple[int, int]:
        rows, columns = (size if isinstance(size, int) else self.sizes[size] for size in shape)
        return rows, columns

    def units(self, index: Variable) -> list[Matrix]:
        n = self.dims(index.shape)[0]
        return [self._unit(n, k) for k in range(n)]

    def _unit(self, n: int, k: int) -> Matrix:
        unit = filled(n, 1, self.field.number(0))
        unit[k, 0] = self.field.number(1)
        return unit

    def sign(self, x: Number) -> int:
        return self.field.sign(known(x))

    def is_zero(self, matrix: Matrix) -> bool:
        """One entry that is certainly not zero settles it, even if others are in doubt."""
        doubt = None
        for entry in matrix.flat:
            try:
                if self.sign(entry):
                    return False
            except Undecided as error:
                doubt = error
        if doubt:
            raise doubt
        return True

    def holds(self, node: Expr) -> bool:
        self.meter.spent += 1
        op, args = node.op, node.args
        if op in COMPARISONS:
            side = self._signed_square if any(map(_has_root_factor, args)) else self.value
            difference = side(args[0]) - side(args[1])
            if op in _ORDERS:
                return _ORDERS[op](self.sign(difference[0, 0]), 0)
            return self.is_zero(difference) == (op == "==")
        match op:
            case "and":
                return all(map(self.holds, args))
            case "or":
                return any(map(self.holds, args))
            case "not":
                return not self.holds(args[0])
            case "implies":
                return not self.holds(args[0]) or self.holds(args[1])
            case "iff":
                return self.holds(args[0]) == self.holds(args[1])
            case "is_psd" | "is_pd":
                return self.is_positive(self.value(args[0]), strictly=op == "is_pd")
            case "covers":
                a, s = map(self.value, args)
                self.meter.spent += a.size + s.size
                return all(j < a.shape[1] for j in self._pivots(np.hstack([a, s])))
            case "forall" | "exists":
                return quantifiers.holds(self, node)
        raise unknown_operator(op)

    def _signed_square(self, node: Expr) -> Matrix:
        """x·|x|, which is ordered as x is, and is rational for a product of square roots."""
        if not _has_root_factor(node):
            x = self.value(node)
            return x * x if self.sign(x[0, 0]) >= 0 else -x * x
        if node.op in ("*", "/"):
            a, b = map(self._signed_square, node.args)
            return a * (b if node.op == "*" else filled(1, 1, self._reciprocal(b[0, 0])))
        x = self.value(node.args[0])
        self.meter.spent += 1 + x.size // 6
        if node.op == "sqrt" and self.sign(x[0, 0]) < 0:
            raise Undefined(NEGATIVE_BASE)
        return x if node.op == "sqrt" else filled(1, 1, self._sum_of_squares(x, node.args[0].dims))

    def is_positive(self, matrix: Matrix, *, strictly: bool = False) -> bool:
        self.meter.spent += matrix.size // 2
        return elimination.is_positive(self.field, matrix, strictly=strictly)

    def _pivots(self, matrix: Matrix) -> list[int]:
        return elimination.echelon(self.field, matrix, matrix.shape[1])[1]

    def value(self, node: Expr) -> Matrix:
        if self.outer and not node.free & self.bound:
            return self.outer.value(node)
        if node not in self.memo:
            if self.meter.limit is not None and self.meter.spent > self.meter.limit:
                raise Undecided("the work ran out")
            result = self._compute(node)
            self.memo[node] = result if isinstance(result, np.ndarray) else filled(1, 1, result)
            rows, columns = self.memo[node].shape
            heavy = node.op in ("inv", "pinv", "@")
            self.meter.spent += 1 + rows * columns * (max(rows, columns) if heavy else 1) // 6
        return self.memo[node]

    def _compute(self, node: Expr) -> Any:
        field = self.field
        match node.op:
            case "number":
                return field.number(node.value)
            case "size":
                return field.number(self.sizes[node.value])
            case "var":
                return self.values[node.value.name]
            case "eye":
                return elimination.identity(field, self.dims(node.dims)[0])
            case "zeros":
                return filled(*self.dims(node.dims), field.number(0))
            case "basis":
                return self._unit(self.dims(node.dims)[0], node.value)
            case "sum":
                return self._sum(node.value, node.args[0])
            case "limit" | "diff":
                return calculus.value(self, node)
            case "E":
                return self._mean(node)
        if squared := even_power_of_norm(node):
            return self._integer_power(self._sum_of_squares(self.value(squared[0]), squared[0].dims), squared[1])
        if not node.args or isinstance(node.value, Variable):
            raise unknown_operator(node.op)
        return self._apply(node, *map(self.value, node.args))

    def _sum(self, index: Variable, body: Expr) -> Matrix:
        terms = [case.value(body) for case in self.cases(index)]
        return sum(terms[1:], terms[0])

    def _mean(self, node: Expr) -> Matrix:
        return means.mean(self, node)

    def _product(self, a: Matrix, b: Matrix, sizes: tuple[Size, Size, Size]) -> Matrix:
        return multiplied(a, b)

    def _sum_of_squares(self, a: Matrix, shape: Shape) -> Number:
        return (a * a).sum()

    def _apply(self, node: Expr, *args: Matrix) -> Any:
        field, a, b = self.field, args[0], args[-1]
        x = a[0, 0]
        match node.op:
            case "neg":
                return -a
            case "+":
                return a + b
            case "-":
                return a - b
            case "*":
                return a * b
            case "/":
                return a * filled(1, 1, self._reciprocal(b[0, 0]))
            case "@":
                return self._product(a, b, (*node.args[0].dims, node.dims[1]))
            case "**":
                return self._power(x, b[0, 0]) if node.shape == SCALAR else self._matrix_power(a, node)
            case "T":
                return a.T
            case "dot":
                return self._product(a.T, b, (1, *node.args[0].dims))
            case "outer":
                return a * b.T
            case "entry":
                row = self._position(args[1])
                return a[row, self._position(b) if len(args) == 3 else 0]
            case "diag":
                return elimination.identity(field, len(a)) * a
            case "trace":
                return a.diagonal().sum()
            case "inv" | "pinv" | "det":
                return getattr(elimination, node.op)(field, a)
            case "rank":
                return field.number(elimination.rank(field, a))
            case "norm" | "abs" if a.size == 1:
                return field.absolute(known(x))
            case "norm" | "sqrt":
                square = self._sum_of_squares(a, node.args[0].dims) if node.op == "norm" else x
                return self._power(square, field.number(Fraction(1, 2)))
            case "exp":
                return field.exp(known(x))
            case "log":
                if self.sign(x) <= 0:
                    raise Undefined("log of a number that is not positive")
                return field.log(x)
            case "max":
                return reduce(self._larger, (arg[0, 0] for arg in args))
            case "min":
                return -reduce(self._larger, (-arg[0, 0] for arg in args))
        raise unknown_operator(node.op)

    def _larger(self, a: Number, b: Number) -> Number:
        return self.field.larger(known(a), known(b))

    def _position(self, unit: Matrix) -> int:
        return next(k for k, entry in enumerate(unit.flat) if entry != 0)

    def _reciprocal(self, x: Number) -> Number:
        if not self.sign(x):
            raise Undefined("division by zero")
        return self.field.number(1) / x

    def _power(self, base: Number, exponent: Number) -> Number:
        exponent = known(exponent)
        try:
            k = self.field.integer(exponent)
        except Undecided:
            if self.sign(base) <= 0:
                raise
            k = None
        if k is not None and abs(k) <= 1000:
            return self._integer_power(base if k >= 0 else self._reciprocal(base), abs(k))
        if k is None and isinstance(exponent, fmpq) and exponent > 0:
            return self.field.root(known(base), exponent)
        sign = self.sign(base)
        if sign == 0:
            return base if self.sign(exponent) > 0 else self._reciprocal(base)
        if sign > 0:
            return self.field.power(base, exponent)
        if k is None:
            raise Undefined(NEGATIVE_BASE)
        return self.field.power(-base, exponent) * self.field.number(-1 if k % 2 else 1)

    def _integer_power(self, base: Number, k: int) -> Number:
        if hasattr(base, "height_bits") and base.height_bits() * k > MAX_BITS:
            raise Undecided("a power is too large to hold exactly")
        if k <= 1:
            return base if k else self.field.number(1)
        half = self._integer_power(base, k // 2)
        return half * half * base if k % 2 else half * half

    def _matrix_power(self, matrix: Matrix, node: Expr) -> Matrix:
        k, n = int(node.args[1].constant or 0), node.dims[0]
        factor = matrix if k >= 0 else self._apply(Expr("inv", node.args[:1], node.shape), matrix)
        result = elimination.identity(self.field, len(matrix))
        for _ in range(abs(k)):
            result = self._product(result, factor, (n, n, n))
        return result
