"""The value of a tree as rational functions of unknown entries, with the conditions under which it is defined."""

from collections.abc import Sequence
from dataclasses import dataclass
from dataclasses import field as default
from itertools import combinations
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from matchproof.numerics.exact import elimination, means
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.field import Matrix, Number, Undefined, filled, mapped, multiplied
from matchproof.numerics.exact.polynomial import known
from matchproof.numerics.exact.rational import Germ, RationalField
from matchproof.numerics.solver.formulas import CannotEncode, Formula, Ratio, compared, every, negated, some, vanishing
from matchproof.theory.operators.record import Operator
from matchproof.theory.sizes import Shape
from matchproof.theory.tree import Expr

MAX_ROOT = 6


class Unknowns(RationalField):
    """The field of one case. `path` names the case: at the k-th split, branch `path[k]` is taken."""

    def __init__(self, capacity: int, path: Sequence[int]) -> None:
        super().__init__()
        self.ring, self.used = fmpq_mpoly_ctx.get(("x", capacity), "lex"), 0
        self.path = path
        self.splits: dict[tuple[Formula, ...], int] = {}
        # What the case and the auxiliary unknowns mean, and what the term being read needs to be defined.
        self.facts: list[Formula] = []
        self.needs: list[Formula] = []
        # The unknowns that stand for the variables of the limits and derivatives being read.
        self.moving: list[int] = []
        self.auxiliary: dict[str, Number] = {}

    def sign(self, x: Number) -> int:
        """1 for any function that is not identically zero, which is all that elimination asks."""
        return 1 if isinstance(known(x), Germ) else super().sign(x)

    def ratio(self, polynomial: Any) -> Number:
        return Ratio.of(polynomial, self.ring.constant(1))

    def fresh(self) -> Number:
        if self.used == self.ring.nvars():
            raise CannotEncode("there are too many unknowns")
        self.used += 1
        return self.ratio(self.ring.gen(self.used - 1))

    def moves(self, x: Number) -> bool:
        return isinstance(known(x), Germ) and any(p.degrees()[k] for p in (x.top, x.bottom) for k in self.moving)

    def still(self, x: Number) -> Number:
        if self.moves(x):
            raise CannotEncode("under a limit or a derivative, only rational functions are encoded")
        return x

    def coefficients(self, polynomial: Any, slot: int) -> list[Number]:
        """The coefficients of the powers of one unknown, lowest first."""
        parts: list[dict[Any, Any]] = [{} for _ in range(polynomial.degrees()[slot] + 1)]
        for powers, c in polynomial.terms():
            parts[powers[slot]][(*powers[:slot], 0, *powers[slot + 1 :])] = c
        return [self.ratio(self.ring.from_dict(part)) for part in parts]

    def last_nonzero(self, numbers: Sequence[Number]) -> int:
        """The position of the last number that is not zero, or -1. Each possible answer is a case of its own."""
        zero = tuple(compared(self.still(x), "=") for x in numbers)
        cases = {k: every(k < 0 or negated(zero[k]), *zero[k + 1 :]) for k in reversed(range(-1, len(zero)))}
        possible = [k for k, case in cases.items() if case is not False]
        if zero not in self.splits:
            self.splits[zero] = len(possible)
        place = list(self.splits).index(zero)
        chosen = possible[self.path[place] if place < len(self.path) else 0]
        self.facts.append(cases[chosen])
        return chosen


@dataclass
class Algebra(Evaluator):
    field: Unknowns
    needed: dict[Expr, Formula] = default(default_factory=dict)

    def value(self, node: Expr) -> Matrix:
        needs = self.field.needs
        if node in self.needed:
            needs.append(self.needed[node])
            return self.memo[node]
        start = len(needs)
        self.memo[node] = super().value(node)
        needs[start:] = [every(*needs[start:])]
        self.needed[node] = needs[-1]
        terms = sum(len(x.top) + len(x.bottom) for x in self.memo[node].flat if isinstance(x, Germ))
        self.meter.spent += terms * len(self.memo[node]) // (1 if node.op in ("inv", "pinv") else 4)
        return self.memo[node]

    def _compute(self, node: Expr) -> Any:
        try:
            return self._calculus(node) if node.op in ("limit", "diff", "derivative") else super()._compute(node)
        except Undefined:
            self.field.needs.append(False)
            return filled(*self.dims(node.dims), fmpq(0))

    def _calculus(self, node: Expr) -> Matrix:
        field, name = self.field, node.value.name
        if field.moving and (node.op == "limit" or any(part.op == "limit" for part in node.walk())):
            raise CannotEncode("nested limits are not encoded")
        if node.op == "derivative":
            point, direction = map(self.value, node.args[1:])
        else:
            point, direction = self.values[name] if node.op == "diff" else filled(1, 1, 0), filled(1, 1, 1)
        slot, step, start = field.used, filled(1, 1, field.fresh()), len(field.needs)
        field.moving.append(slot)
        body = self.binding({name: point + step * direction}).value(node.args[0])
        field.moving.pop()
        if node.op == "limit":
            return mapped(lambda x: self._limit(known(x), slot), body)
        # A rational function is smooth wherever it is defined.
        del field.needs[start:]
        self.binding({name: point}).value(node.args[0])
        return mapped(lambda x: self._slope(known(x), slot), body)

    def _limit(self, x: Number, slot: int) -> Number:
        if not isinstance(x, Germ):
            return x
        top, bottom = (self.field.coefficients(part, slot) for part in (x.top, x.bottom))
        k = self.field.last_nonzero(bottom)
        self.field.needs += [k >= 0, vanishing(top[k + 1 :])]
        return top[k] / bottom[k] if 0 <= k < len(top) else fmpq(0)

    def _slope(self, x: Number, slot: int) -> Number:
        if not isinstance(x, Germ):
            return fmpq(0)
        (a, da, *_), (b, db, *_) = ([*self.field.coefficients(part, slot), fmpq(0)] for part in (x.top, x.bottom))
        return (da * b - a * db) / (b * b) if b != 0 else fmpq(0)

    def handles(self, operator: Operator) -> bool:
        return operator.is_algebraic

    def absolute(self, x: Number) -> Number:
        return self.larger(x, -x)

    def rank(self, a: Matrix, shape: Shape) -> Number:
        return fmpq(self.field.last_nonzero(self._invariants(self._gram(a))))

    def _mean(self, node: Expr) -> Matrix:
        return means.of_polynomial(self, node, [means.parameters(self, law) for law in node.args[1:]])

    def inverse(self, a: Matrix, shape: Shape) -> Matrix:
        self.reciprocal(elimination.det(self.field, a))
        return elimination.inv(self.field, a)

    def reciprocal(self, x: Number) -> Number:
        field = self.field
        parts = [x]
        for slot in field.moving if field.moves(x) else ():
            # A polynomial is non-zero for all large values unless every coefficient vanishes.
            parts = [c for p in parts for c in (field.coefficients(p.top, slot) if isinstance(p, Germ) else [p])]
        field.needs.append(negated(vanishing(parts)))
        return super().reciprocal(x)

    def larger(self, a: Number, b: Number) -> Number:
        first = compared(self.field.still(a) - self.field.still(b), ">=")
        if isinstance(first, bool):
            return a if first else b
        y = self.field.fresh()
        self.field.facts.append(some(every(first, self._is(y, a)), every(negated(first), self._is(y, b))))
        return y

    def _is(self, y: Number, x: Number) -> Formula:
        """The formula that y = x where x is defined. An auxiliary unknown must exclude no point."""
        return some(compared(y - x, "="), isinstance(x, Germ) and compared(self.field.ratio(x.bottom), "="))

    def power(self, base: Number, exponent: Number) -> Number:
        if not isinstance(exponent, fmpq) or exponent.q > MAX_ROOT:
            raise CannotEncode("an exponent is not a simple fraction")
        if exponent.q > 1:
            base = self._root(self.field.still(base), int(exponent.q))
        return self.integer_power(base if exponent >= 0 else self.reciprocal(base), abs(int(exponent.p)))

    def _root(self, x: Number, order: int) -> Number:
        field, defined = self.field, compared(x, ">=")
        field.needs.append(defined)
        key = f"{order} {x.top} {x.bottom}" if isinstance(x, Germ) else f"{order} {x}"
        if key not in field.auxiliary:
            y = field.auxiliary[key] = field.fresh()
            field.facts += [compared(y, ">="), some(negated(defined), self._is(self.integer_power(y, order), x))]
        return field.auxiliary[key]

    def _gram(self, a: Matrix) -> Matrix:
        """A symmetric matrix of the same rank, whose eigenvalues therefore count it."""
        if a.shape[0] == a.shape[1] and vanishing((a - a.T).flat) is True:
            return a
        return multiplied(a, a.T) if a.shape[0] <= a.shape[1] else multiplied(a.T, a)

    def _invariants(self, a: Matrix) -> list[Number]:
        """e₀ = 1, e₁, …: the elementary symmetric functions of the eigenvalues, as sums of principal minors."""
        n = len(a)
        minors = ([a[list(rows)][:, list(rows)] for rows in combinations(range(n), k)] for k in range(1, n + 1))
        return [fmpq(1), *(sum((elimination.det(self.field, m) for m in group), fmpq(0)) for group in minors)]

    def pseudo_inverse(self, a: Matrix, shape: Shape) -> Matrix:
        """A⁺, from a Gram matrix G of rank k, which Cayley-Hamilton inverts on its range: Σⱼ (−G)ʲ eₖ₋₁₋ⱼ / eₖ."""
        gram = self._gram(a)
        e = self._invariants(gram)
        k = self.field.last_nonzero(e)
        identity = self.identity(len(gram))
        inverse = identity * fmpq(0)
        for j in range(k):
            inverse = identity * filled(1, 1, e[j]) - multiplied(gram, inverse)
        inverse = inverse * filled(1, 1, fmpq(1) / e[k])
        if gram is a:
            return inverse if k == len(a) else multiplied(inverse, a, inverse)
        return multiplied(a.T, inverse) if a.shape[0] <= a.shape[1] else multiplied(inverse, a.T)

    def positive(self, a: Matrix, *, strictly: bool) -> Formula:
        """The formula for definite, by leading minors (Sylvester), or for semidefinite, by all principal minors."""
        n = len(a)
        subsets = [c for k in range(1, n + 1) for c in ([range(k)] if strictly else combinations(range(n), k))]
        minors = (self.field.still(elimination.det(self.field, a[list(rows)][:, list(rows)])) for rows in subsets)
        return every(vanishing((a - a.T).flat), *(compared(minor, ">" if strictly else ">=") for minor in minors))

    def is_positive(self, matrix: Matrix, *, strictly: bool = False) -> bool:
        """True, with the condition noted as needed: only a covariance is asked, and a mean is defined only so."""
        self.field.needs.append(self.positive(matrix, strictly=strictly))
        return True
