"""How far rounding can move a formula's value at a point: a running error bound in the Frobenius norm.

Each input and each operation is given an error of one rounding, relative to the size of what went into it. So the
bound grows with cancellation and with the condition number of whatever is inverted, as the error of a stable
implementation does, and it does not depend on how products are grouped.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from matchproof.numerics.arrays import Floats
from matchproof.numerics.exact import elimination
from matchproof.numerics.exact.elementary import ball
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.field import Matrix, doubles
from matchproof.theory.operators import OPERATORS
from matchproof.theory.operators.readers import Bound, Errors
from matchproof.theory.tree import Expr

# A quantity counts as away from zero if it is this many times its own error.
MARGIN = 64
# The largest numerator and denominator in a point at which limits, derivatives and means are compared.
PLAIN = 16
# The largest numerator for a gradient, which is enough to make an exponential overflow.
LARGE = 2**14


class BeyondFloats(Exception):
    """At this point floating point cannot be expected to give the value. The message says why."""


def _denominator(matrix: Matrix) -> float:
    bottoms = [int(getattr(x, "q", 3)) for x in matrix.flat]
    return math.inf if any(q & (q - 1) for q in bottoms) else float(max(bottoms))


def _logits(node: Expr) -> Expr | None:
    """The argument of a softplus, or of the log of a sigmoid or a softmax. Stable code takes each in one step."""
    if node.op != "log":
        return None
    if node.written.op == "softplus":
        return node.written.args[0]
    inner = node.args[0].args[0] if node.args[0].op == "entry" else node.args[0]
    return inner.written.args[0] if inner.written.op in ("sigmoid", "softmax") else None


@dataclass
class Rounding(Errors):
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
                norm = self.norm(node)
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
            return self._analytic(node, norm, PLAIN)
        if op == "derivative":
            return self._derivative(node, norm)
        if logits := _logits(node):
            # It moves at most twice as far as they do. Its value can be far below its error, and still be compared.
            v = self.bound(logits)
            return Bound(norm + self.unit, 2 * (v.error + (self.dims(logits)[0] + v.size) * self.unit))
        if op == "provided":
            return self.bound(node.args[0])
        if op == "sum":
            cases = self.at.cases(node.value)
            return self.sum(*(Rounding(case, self.bits, self.exponent).bound(node.args[0]) for case in cases))
        if (operator := OPERATORS.get(op)) is None or operator.rounding is None:
            raise BeyondFloats(f"the rounding error of '{op}' is not known")
        return operator.rounding(self, node, *map(self.bound, node.args))

    def dims(self, node: Expr) -> tuple[int, int]:
        return self.at.dims(node.dims)

    def norm(self, node: Expr) -> float:
        return math.hypot(*doubles(self.at.value(node)).flat)

    def sum(self, *parts: Bound) -> Bound:
        size = sum(part.size for part in parts)
        error = sum(part.error for part in parts) + (len(parts) - 2) * self.unit * size
        return Bound(size, max(error, parts[0].error), max(part.denominator for part in parts))

    def product(self, a: Bound, b: Bound, terms: int = 1) -> Bound:
        """The bound on a product, each of whose entries adds up this many terms."""
        error = a.error * b.size + a.size * b.error + a.error * b.error + (terms - 1) * self.unit * a.size * b.size
        return Bound(a.size * b.size, error, a.denominator * b.denominator)

    def entries(self, node: Expr) -> Floats:
        return doubles(self.at.value(node)).ravel()

    def singular_values(self, node: Expr) -> Floats:
        return np.linalg.svd(doubles(self.at.value(node)), compute_uv=False).astype(np.float64)

    def inverse(self, node: Expr) -> Bound:
        """The bound on the node's inverse: ‖(A + E)⁻¹ − A⁻¹‖ ≈ ‖A⁻¹‖²‖E‖, and √2 times that for A⁺ at a fixed rank."""
        value, a = self.at.value(node), self.bound(node)
        rank = elimination.rank(self.at.field, value)
        if rank < min(value.shape) and not self._is_exact(a):
            raise BeyondFloats("rounding could change the rank of a singular matrix")
        if rank == 0:
            return Bound(0.0, 0.0)
        kept = self.singular_values(node)[:rank]
        error, least = a.error + (max(value.shape) - 1) * self.unit * a.size, float(kept[-1])
        if least <= MARGIN * error:
            raise BeyondFloats("a divisor is too close to singular for the dtype")
        return Bound(math.hypot(*(1 / kept)), math.sqrt(2) * error / least / least)

    def relative(self, node: Expr) -> float:
        """The relative error of a scalar."""
        x, a = abs(float(self.at.value(node)[0, 0])), self.bound(node)
        if x <= MARGIN * a.error:
            raise BeyondFloats("the argument of a root, a power or a log is too close to 0 for the dtype")
        return a.error / x

    def real_power(self, node: Expr, exponent: Bound) -> Bound:
        """The bound on a node that is its first argument to a real power: xᵖ = exp(p log x)."""
        base, norm = node.args[0], self.norm(node)
        x = self.at.value(base)
        if self._is_exact(self.bound(base)) and self.at.is_zero(x):
            return Bound(norm, 0.0)
        drift = exponent.size * self.relative(base) + abs(math.log(abs(float(x[0, 0])))) * exponent.error
        return Bound(norm, norm * math.expm1(drift))

    def _derivative(self, node: Expr, norm: float) -> Bound:
        """As for `diff`, and more where the function itself cancels or is ill-conditioned. This one is an estimate."""
        found, (body, point, _) = self._analytic(node, norm, LARGE), node.args
        inner = Rounding(self.at.binding({node.value.name: self.at.value(point)}), self.bits, self.exponent)
        scale = max(PLAIN, norm, *(math.hypot(*doubles(self.at.values[name]).flat) for name in node.free))
        return Bound(found.size, found.error + scale * (inner.bound(body).error + self.bound(point).error))

    def _analytic(self, node: Expr, norm: float, largest: int) -> Bound:
        """The bound on a limit, derivative or mean, which has no steps to follow: half the digits, at plain points."""
        entries = [x for value in self.at.values.values() for x in value.flat]
        if not all(hasattr(x, "q") and abs(x.p) <= largest and x.q <= PLAIN for x in entries):
            raise BeyondFloats("limits, derivatives and means are compared only at small, simple values")
        # An integral is known only to within its ball.
        size, width = max(norm, 1.0), sum(float(ball(x).rad()) for x in self.at.value(node).flat)
        return Bound(size, math.sqrt(self.unit) * size / PLAIN + width)
