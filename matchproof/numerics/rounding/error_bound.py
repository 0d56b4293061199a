"""How far rounding can move a formula's value at a point: a running error bound in the Frobenius norm.

Each input and each operation is given an error of one rounding, relative to the size of what went into it. So the
bound grows with cancellation and with the condition number of whatever is inverted, as the error of a stable
implementation does, and it does not depend on how products are grouped.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from matchproof.numerics.exact import elimination
from matchproof.numerics.exact.elementary import ball
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.field import Matrix, Number
from matchproof.numerics.rounding.format import Doubles
from matchproof.theory.language.tree import SCALAR, Expr

# A quantity counts as away from zero if it is this many times its own error.
MARGIN = 64
# The largest numerator and denominator in a point at which limits, derivatives and means are compared.
PLAIN = 16


class BeyondFloats(Exception):
    """At this point floating point cannot be expected to give the value. The message says why."""


@dataclass(frozen=True)
class Bound:
    """`size` bounds the norm before any cancellation. `denominator` is a power of two that makes every partial
    result an integer, or infinity if there is none."""

    size: float
    error: float
    denominator: float = math.inf


def _double(x: Number) -> float:
    return int(x.p) / int(x.q) if hasattr(x, "q") else float(x)


def doubles(matrix: Matrix) -> Doubles:
    return np.array([[_double(x) for x in row] for row in matrix])


def _denominator(matrix: Matrix) -> float:
    bottoms = [int(getattr(x, "q", 3)) for x in matrix.flat]
    return math.inf if any(q & (q - 1) for q in bottoms) else float(max(bottoms))


@dataclass
class Rounding:
    """Bounds for floats with `bits` significant bits that are below 2**`exponent`."""

    at: Evaluator
    bits: int
    exponent: int
    memo: dict[Expr, Bound] = field(default_factory=dict)

    @property
    def unit(self) -> float:
        return 2.0**-self.bits

    def _is_exact(self, bound: Bound) -> bool:
        return bound.size == 0 or bound.size * bound.denominator <= 2**self.bits

    def bound(self, node: Expr) -> Bound:
        if node not in self.memo:
            value, edge = self.at.value(node), 2.0 ** (self.exponent // 2 - 2)
            # Norms are squared on the way, so only half of the range of exponents is safe.
            try:
                norm = math.hypot(*doubles(value).flat)
                found = self._compute(node, norm)
                fits = found.size < edge and (max(norm, found.size) > 1 / edge or self.at.is_zero(value))
            except OverflowError:
                fits = False
            if not fits:
                raise BeyondFloats("a value is too large or too small for the dtype")
            self.memo[node] = Bound(found.size, found.error + self.unit * found.size, found.denominator)
        return self.memo[node]

    def _compute(self, node: Expr, norm: float) -> Bound:
        op = node.op
        if op in ("var", "number", "size", "eye", "zeros", "basis"):
            return Bound(norm, 0.0, _denominator(self.at.value(node)))
        if op in ("limit", "diff", "E"):
            return self._analytic(node, norm)
        if op == "sum":
            cases = self.at.cases(node.value)
            return self._sum([Rounding(case, self.bits, self.exponent).bound(node.args[0]) for case in cases])
        parts = [self.bound(arg) for arg in node.args]
        a, b, first = parts[0], parts[-1], node.args[0]
        rows, columns = self.at.dims(first.dims)
        match op:
            case "neg" | "T" | "diag" | "abs" | "entry":
                return a
            case "+" | "-" | "min" | "max":
                return self._sum(parts)
            case "*" | "outer" | "@" | "dot":
                return self._product(a, b, {"@": columns, "dot": rows}.get(op, 1))
            case "/":
                return self._product(a, self._inverse(node.args[1], b), 1)
            case "inv" | "pinv":
                return self._inverse(first, a)
            case "trace" | "norm":
                gain = math.sqrt(rows) if op == "trace" else 1.0
                return Bound(gain * a.size, gain * (a.error + rows * columns * self.unit * a.size))
            case "rank":
                self._inverse(first, a)
                return Bound(norm, 0.0, 1.0)
            case "det":
                # Each singular value moves by at most the error, and the least one matters most.
                error = a.error + rows * self.unit * a.size
                others = float(np.prod(self._singular_values(first)[:-1] + error))
                return Bound(others * a.size, rows * error * others)
            case "exp":
                return Bound(norm, norm * math.expm1(a.error))
            case "log":
                return Bound(norm, self._relative(first, a))
            case "sqrt":
                return self._root(first, a, Bound(0.5, 0.0), norm)
            case "**":
                return self._power(node, a, b, norm)
        raise BeyondFloats(f"the rounding error of '{op}' is not known")

    def _sum(self, parts: list[Bound]) -> Bound:
        size = sum(part.size for part in parts)
        error = sum(part.error for part in parts) + (len(parts) - 2) * self.unit * size
        return Bound(size, max(error, parts[0].error), max(part.denominator for part in parts))

    def _product(self, a: Bound, b: Bound, terms: int) -> Bound:
        error = a.error * b.size + a.size * b.error + a.error * b.error + (terms - 1) * self.unit * a.size * b.size
        return Bound(a.size * b.size, error, a.denominator * b.denominator)

    def _singular_values(self, node: Expr) -> Doubles:
        return np.linalg.svd(doubles(self.at.value(node)), compute_uv=False).astype(np.float64)

    def _inverse(self, node: Expr, a: Bound) -> Bound:
        """‖(A + E)⁻¹ − A⁻¹‖ ≈ ‖A⁻¹‖²‖E‖, and up to √2 times that for A⁺ as long as the rank stays."""
        value = self.at.value(node)
        rank = elimination.rank(self.at.field, value)
        if rank < min(value.shape) and not self._is_exact(a):
            raise BeyondFloats("rounding could change the rank of a singular matrix")
        if rank == 0:
            return Bound(0.0, 0.0)
        kept = self._singular_values(node)[:rank]
        error, least = a.error + (max(value.shape) - 1) * self.unit * a.size, float(kept[-1])
        if least <= MARGIN * error:
            raise BeyondFloats("a divisor is too close to singular for the dtype")
        return Bound(math.hypot(*(1 / kept)), math.sqrt(2) * error / least / least)

    def _relative(self, node: Expr, a: Bound) -> float:
        x = abs(_double(self.at.value(node)[0, 0]))
        if x <= MARGIN * a.error:
            raise BeyondFloats("the argument of a root, a power or a log is too close to 0 for the dtype")
        return a.error / x

    def _root(self, base: Expr, a: Bound, exponent: Bound, norm: float) -> Bound:
        """xᵖ = exp(p log x)."""
        x = self.at.value(base)
        if self._is_exact(a) and self.at.is_zero(x):
            return Bound(norm, 0.0)
        drift = exponent.size * self._relative(base, a) + abs(math.log(abs(_double(x[0, 0])))) * exponent.error
        return Bound(norm, norm * math.expm1(drift))

    def _power(self, node: Expr, a: Bound, b: Bound, norm: float) -> Bound:
        base, k = node.args[0], node.args[1].constant
        if k is None or k.denominator != 1:
            return self._root(base, a, b, norm)
        factor = a if k >= 0 else self._inverse(base, a)
        found = factor if k else Bound(norm, 0.0, 1.0)
        for _ in range(abs(int(k)) - 1):
            found = self._product(found, factor, 1 if node.shape == SCALAR else self.at.dims(node.dims)[0])
        return found

    def _analytic(self, node: Expr, norm: float) -> Bound:
        """Limits, derivatives and means have no steps to follow. At plain points, half the digits must agree."""
        entries = [x for value in self.at.values.values() for x in value.flat]
        if not all(hasattr(x, "q") and max(abs(x.p), x.q) <= PLAIN for x in entries):
            raise BeyondFloats("limits, derivatives and means are compared only at small, simple values")
        # An integral is known only to within its ball.
        size, width = max(norm, 1.0), sum(float(ball(x).rad()) for x in self.at.value(node).flat)
        return Bound(size, math.sqrt(self.unit) * size / PLAIN + width)
