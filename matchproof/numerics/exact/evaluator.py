"""The meaning of a tree, with every parameter a number."""

from operator import ge, gt, le, lt
from typing import Any

import numpy as np
from flint import fmpq

from matchproof.numerics.exact import calculus, definiteness, frechet, means, quantifiers, structure
from matchproof.numerics.exact.field import (
    NEGATIVE_BASE,
    Matrix,
    Undecided,
    filled,
    unknown_operator,
)
from matchproof.numerics.exact.rational import Germ
from matchproof.numerics.exact.scope import Scope
from matchproof.theory.operators import OPERATORS, hints_of
from matchproof.theory.operators.record import Operator
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import COMPARISONS, Expr, Variable, even_power_of_norm

_ORDERS = {"<": lt, "<=": le, ">": gt, ">=": ge}


def _has_root_factor(node: Expr) -> bool:
    if node.op in ("*", "/") and node.shape == SCALAR:
        return any(map(_has_root_factor, node.args))
    return node.op in ("norm", "sqrt")


def _is_rational(a: Matrix) -> bool:
    """Whether each entry is a rational number or function, of which any identity is seen at once."""
    return all(isinstance(x, fmpq | Germ) for x in a.flat)


class Evaluator(Scope):
    def handles(self, operator: Operator) -> bool:
        """Whether the operator's exact value is right in this kind of evaluator."""
        return True

    def holds(self, node: Expr) -> bool:
        self.meter.spent += 1
        op, args = node.op, node.args
        if op in COMPARISONS:
            side = self.signed_square if any(map(_has_root_factor, args)) else self.value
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
                return self._is_positive(args[0], strictly=op == "is_pd")
            case "forall" | "exists":
                return quantifiers.holds(self, node)
        raise unknown_operator(op)

    def is_symmetric(self, node: Expr) -> bool:
        a = self.value(node)
        return (not _is_rational(a) and structure.is_symmetric(self, node)) or len(a) == 1 or self.is_zero(a - a.T)

    def _is_positive(self, node: Expr, *, strictly: bool) -> bool:
        blocks = self.congruent_blocks(a := self.value(node), node.dims)
        if _is_rational(a):
            return all(self.is_positive(block, strictly=strictly) for block in blocks)
        if not strictly and structure.is_semidefinite(self, node):
            return True
        self.meter.spent += a.size // 2
        try:
            is_positive = all(definiteness.is_positive(self.field, block, strictly=strictly) for block in blocks)
        except Undecided:
            if self.is_symmetric(node):
                raise
            return False
        return is_positive and self.is_symmetric(node)

    def signed_square(self, node: Expr) -> Matrix:
        """x·|x|, which is ordered as x is, and is rational for a product of square roots."""
        if not _has_root_factor(node):
            x = self.value(node)
            return x * x if self.sign(x[0, 0]) >= 0 else -x * x
        if node.op in ("*", "/"):
            a, b = map(self.signed_square, node.args)
            return a * (b if node.op == "*" else filled(1, 1, self.reciprocal(b[0, 0])))
        x = self.value(node.args[0])
        self.meter.spent += 1 + x.size // 6
        self.require(node.op == "norm" or self.sign(x[0, 0]) >= 0, NEGATIVE_BASE)
        return x if node.op == "sqrt" else filled(1, 1, self.sum_of_squares(x, node.args[0].dims))

    def value(self, node: Expr) -> Matrix:
        if self.outer and not node.free & self.bound:
            return self.outer.value(node)
        if node not in self.memo:
            if self.meter.limit is not None and self.meter.spent > self.meter.limit:
                raise Undecided("the work ran out")
            result = self._compute(node)
            self.memo[node] = result if isinstance(result, np.ndarray) else filled(1, 1, result)
            rows, columns = self.memo[node].shape
            self.meter.spent += 1 + rows * columns * (max(rows, columns) if hints_of(node.op).is_cubic else 1) // 6
        return self.memo[node]

    def _compute(self, node: Expr) -> Any:
        match node.op:
            case "number":
                return self.number(node.value)
            case "size":
                return self.number(self.sizes[node.value])
            case "var":
                return self.values[node.value.name]
            case "eye":
                return self.identity(self.dims(node.dims)[0])
            case "zeros":
                return filled(*self.dims(node.dims), self.number(0))
            case "basis":
                return self.unit(self.dims(node.dims)[0], node.value)
            case "sum":
                return self._sum(node.value, node.args[0])
            case "limit":
                return calculus.limit(self, node)
            case "diff":
                return frechet.slope(self, node)
            case "derivative":
                return frechet.along(self, node)
            case "provided":
                self.require(self.holds(node.args[1]), node.value)
                return self.value(node.args[0])
            case "E":
                return self._mean(node)
        if squared := even_power_of_norm(node):
            return self.integer_power(self.sum_of_squares(self.value(squared[0]), squared[0].dims), squared[1])
        if (operator := OPERATORS.get(node.op)) is None or not self.handles(operator):
            raise unknown_operator(node.op)
        return operator.exact(self, node, *map(self.value, node.args))

    def _sum(self, index: Variable, body: Expr) -> Matrix:
        terms = [case.value(body) for case in self.cases(index)]
        return sum(terms[1:], terms[0])

    def _mean(self, node: Expr) -> Matrix:
        return means.mean(self, node)
