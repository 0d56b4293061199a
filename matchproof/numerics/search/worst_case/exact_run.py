"""Takes the steps of a plan in exact numbers, and gives the point that they lead to."""

from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, fmpq

from matchproof.numerics.exact import convexity, elimination, naturals
from matchproof.numerics.exact.elementary import ball
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.field import Matrix, NeedsSymbols, Number, Undecided, mapped
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.rational import RationalField
from matchproof.numerics.exact.values import Terms
from matchproof.numerics.search.formulas import formula
from matchproof.numerics.search.worst_case.cases import Case, Slot
from matchproof.numerics.search.worst_case.functions import Class, Tuned
from matchproof.numerics.search.worst_case.knobs import Knobs, root, total
from matchproof.numerics.search.worst_case.plan import Assign, Plan, Solve
from matchproof.numerics.search.worst_case.runs import NEWTON_STEPS, Run, nudge
from matchproof.theory.operators.stacks import Stack
from matchproof.theory.rationals import simplest, to_flint, to_fraction
from matchproof.theory.tree import Expr

# A longer number is rounded where a bound allows that, and one longer than the second ends the run.
PLAIN_BITS, MAX_BITS = 24, 30_000


class _Stepper(Evaluator):
    """Takes terms as numbers of its own field, and at a kink the gradient of the first piece."""

    def _compute(self, node: Expr) -> Any:
        if node.op == "term":
            return self.values[node.args[0].value.name][naturals.whole(self, node.args[1])]
        if node.op == "gradient":
            return convexity.slopes(self, node.args[0], node.value, self.value(node.args[1]))[0]
        return super()._compute(node)


def _near(x: Number) -> Fraction:
    return to_fraction(x if isinstance(x, fmpq) else (x if isinstance(x, arb) else ball(x)).mid().fmpq())


def _written(x: Matrix) -> Matrix:
    return mapped(lambda entry: formula(entry, room=4), x)


def _rounded(x: Stack, reach: Fraction) -> Stack:
    return mapped(lambda entry: simplest(entry - reach, entry + reach), x)


class ExactRun(Run):
    """An equation sets a value exactly, even if that is irrational. `held` then has only a close Fraction.

    With `inside`, values stop just short of their bounds. That avoids ties, which floats break by chance.
    """

    def __init__(self, plan: Plan, knobs: Knobs, at: Evaluator, *, inside: bool) -> None:
        super().__init__(plan, knobs)
        self._at, self._is_inside = at, inside
        self._exact: dict[str, Any] = {name: mapped(to_flint, x[..., 0, :, :]) for name, x in self.held.items()}
        at.meter.spent += sum(x.size for x in self.held.values())

    def _read(self, node: Expr, case: Case) -> Any:
        at = self._at
        bound = {
            v.name: at.unit(at.dims(v.shape)[0], k) if v.kind == "index" else at.unit(1, 0) * k for v, k in case.items()
        }
        at.meter.spent += 4
        return _Stepper(at.field, at.sizes, self._exact | bound, at.meter).value(node)

    def value(self, node: Expr, case: Case) -> Stack:
        return mapped(_near, self._read(node, case))[None]

    def put(self, slot: Slot, value: Stack, exact: Any = None) -> None:
        super().put(slot, value)
        exact = mapped(to_flint, value[0]) if exact is None else exact
        bits = max(x.height_bits() if isinstance(x, fmpq) else 0 for x in exact.flat)
        self._at.meter.spent += 2 + bits // 200
        if bits > MAX_BITS:
            raise Undecided("a term is too long to hold exactly")
        if slot[1] < 0:
            self._exact[slot[0]] = exact
        else:
            self._exact[slot[0]][slot[1]] = exact

    def _assign(self, step: Assign) -> None:
        self._put_exactly(step.slot, self._read(step.value, step.case))

    def _put_exactly(self, slot: Slot, exact: Matrix) -> None:
        if any(isinstance(x, arb) for x in exact.flat):
            raise NeedsSymbols
        # What cannot be written down ends the run now.
        _written(exact)
        self.put(slot, mapped(_near, exact)[None], exact)

    def _define(self, wanted: Class, f: Tuned) -> None:
        super()._define(wanted, f)
        self._exact[wanted.variable.name] = member = f.member()
        self._at.meter.spent += 40 + 3 * member.size

    def _solve(self, step: Solve, start: Stack) -> None:
        x, tiny = start, Fraction(1, 10**100)
        for _ in range(2 * NEWTON_STEPS):
            if not self._residual(step, x).any():
                return
            # Near a rational root, the simplest fraction is that root.
            self._at.meter.spent += 30 * x.size
            if not (residual := self._residual(step, x := _rounded(x, tiny * (abs(x).max() or 1)))).any():
                return
            slopes = mapped(to_flint, self._jacobian(step, x, residual, tiny)[0])
            x = x - mapped(to_fraction, elimination.pinv(RationalField(), slopes)) @ residual
            if len(residual[0]) == 1 and not step.inner and not step.unknowns[1:] and abs(residual).max() < 1e-9:
                return self._solve_quadratic(step, x, int(abs(slopes).argmax()))
        raise Undecided("an equation has no rational solution nearby")

    def _solve_quadratic(self, step: Solve, x: Stack, k: int) -> None:
        """Rounds x, and then moves its entry k to the nearest root of one equation, if that is quadratic in it."""
        reach = abs(x).max() / 10**3
        x, h, axis = _rounded(x, reach), simplest(reach, 2 * reach), np.eye(x.size, dtype=int)[:, [k]]

        def gap(side: int) -> Number:
            self._residual(step, x + side * h * axis)
            return self._read(*step.gaps[0])[0, 0]

        at, half, (below, above, c) = self._at, fmpq(1, 2), map(gap, (-1, 1, 0))
        a, b = (above + below) * half - c, (above - below) * half
        radical, exact = at.power(b * b - 4 * a * c, half) * at.sign(b), mapped(to_flint, x[0])
        exact[k, 0] += to_flint(h) * ((radical - b) * at.reciprocal(2 * a) if at.sign(a) else -c * at.reciprocal(b))
        self._put_exactly(step.unknowns[0], exact.reshape(self.get(step.unknowns[0]).shape[1:]))

    def _on_sphere(self, direction: Stack, square: Stack, *, exactly: bool) -> Stack:
        near = super()._on_sphere(direction, square, exactly=exactly)
        if not exactly or total(near * near) == square:
            return near
        # A chord from a rational point of a sphere ends in another.
        pole = 0 * near
        pole.flat[0] = root(square).item() * (-1 if near.flat[0] > 0 else 1)
        chord = _rounded((near - pole) / pole.flat[0], Fraction(1, 1000))
        return pole - 2 * chord * total(chord * pole) / total(chord * chord)

    def _shortened(self, x: Stack, inward: Stack) -> Stack:
        self._at.meter.spent += 10 * x.size
        if not self._is_inside and all(entry.denominator.bit_length() <= PLAIN_BITS for entry in x.flat):
            return x
        move = nudge(x, inward) / 10**5
        return _rounded(x + move, abs(move).max() / (2 * x.size))

    def point(self) -> Point:
        found = {name: _written(x) if name in self.held else x for name, x in self._exact.items()}
        return Point(
            self.sizes, {n: Terms((*found[n],)) if n in self.plan.lengths else found[n] for n in self.plan.variables}
        )
