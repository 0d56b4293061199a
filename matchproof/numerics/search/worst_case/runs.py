"""Takes the steps of a plan: for a stack of knobs in floats, or for one setting of them in exact numbers."""

from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, fmpq

from matchproof.numerics.descent.evaluator import Clock
from matchproof.numerics.exact import convexity, elimination, naturals
from matchproof.numerics.exact.elementary import ball
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.field import Matrix, NeedsSymbols, Number, Undecided, mapped
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.rational import RationalField
from matchproof.numerics.exact.values import Terms
from matchproof.numerics.search.formulas import formula
from matchproof.numerics.search.worst_case import functions, values
from matchproof.numerics.search.worst_case.floats import Analysis
from matchproof.numerics.search.worst_case.functions import Class, Tuned
from matchproof.numerics.search.worst_case.knobs import Knobs, or_one, root, total
from matchproof.numerics.search.worst_case.plan import Assign, Bound, Case, Plan, Slot, Solve
from matchproof.theory.operators.stacks import Stack, inverse, pseudo_inverse
from matchproof.theory.rationals import simplest, to_flint, to_fraction
from matchproof.theory.sizes import extent
from matchproof.theory.tree import Expr

# A longer number is rounded where a bound allows that, and one longer than the second ends an exact run.
PLAIN_BITS, MAX_BITS = 24, 30_000
NEWTON_STEPS = 6


class Run(ABC):
    """`held` has a stack for each variable, and for each sequence those of its terms."""

    def __init__(self, plan: Plan, knobs: Knobs) -> None:
        self.plan, self.knobs, self.sizes = plan, knobs, knobs.recipe.sizes
        self.held: dict[str, Any] = {}
        self.functions: dict[str, Tuned] = {}
        self._free = set(plan.free)
        for name, v in plan.variables.items():
            if v.kind == "sequence":
                free = [t for t in range(plan.lengths[name]) if (name, t) in self._free]
                self.held[name] = values.terms(knobs, v, plan.lengths[name], free)
            elif (name, -1) in self._free and name not in plan.zero:
                self.held[name] = values.matrix(knobs, v, name)
            elif not v.of:
                self.held[name] = knobs.zero + np.zeros(extent(v.shape, self.sizes), dtype=int)

    @abstractmethod
    def value(self, node: Expr, case: Case) -> Stack: ...

    @abstractmethod
    def _solve(self, step: Solve, start: Stack) -> None:
        """Newton's method, which is exact after a few steps where the equations are piecewise affine."""

    def put(self, slot: Slot, value: Stack) -> None:
        if slot[1] < 0:
            self.held[slot[0]] = value
        else:
            self.held[slot[0]][slot[1]] = value

    def get(self, slot: Slot) -> Stack:
        return self.held[slot[0]] if slot[1] < 0 else self.held[slot[0]][slot[1]].copy()  # type: ignore[no-any-return]

    def take_steps(self) -> None:
        for step in self.plan.steps:
            match step:
                case Assign():
                    self._assign(step)
                case Bound():
                    self._bound(step)
                case Solve():
                    self._solve(step, np.concatenate([_column(self._start(slot)) for slot in step.unknowns], axis=1))
                case Class():
                    self._define(step, functions.built(self.knobs, step, lambda node: self.value(node, {})))

    def _assign(self, step: Assign) -> None:
        self.put(step.slot, self.value(step.value, step.case))

    def _define(self, wanted: Class, f: Tuned) -> None:
        self.functions[wanted.variable.name] = f

    def _start(self, slot: Slot) -> Stack:
        x, f = self.get(slot), next(iter(self.functions.values()), None)
        if f is None or f.centre.shape != x.shape or slot in self._free:
            return x
        if slot in self.plan.searched and f.slope.shape == x.shape:
            before = self.get((slot[0], slot[1] - 1))
            return before - self.knobs.take("first step", "positive") * f.gradient(before)
        # A function is most curved at its centre, and from there Newton's method does not overshoot.
        return f.centre

    def _residual(self, step: Solve, x: Stack) -> Stack:
        for slot in step.unknowns:
            rows, columns = self.get(slot).shape[1:]
            self.put(slot, x[:, : rows * columns].reshape(-1, rows, columns))
            x = x[:, rows * columns :]
        for inner in step.inner:
            self._assign(inner)
        return np.concatenate([_column(self.value(*gap)) for gap in step.gaps], axis=1)

    def _jacobian(self, step: Solve, x: Stack, residual: Stack, h: Any) -> Stack:
        moved = [self._residual(step, x + h * axis[:, None]) for axis in np.eye(x.shape[1], dtype=int)]
        return (np.concatenate(moved, axis=2) - residual) / h

    def _bound(self, step: Bound) -> None:
        """The gap is taken to be a·|x|² + b·x + c, so that it bounds a half-space or a ball."""
        x = self.get(step.slot)

        def gap(at: Stack) -> Stack:
            self.put(step.slot, at)
            return self.value(step.gap, step.rule.case)

        axes, c = np.eye(x[0].size, dtype=int).reshape(-1, *x.shape[1:]), gap(0 * x)
        # A step of the size of the answer loses no digits.
        h = self.knobs.zero + 1 if x.dtype == object else 1 + np.abs(c) ** (1 / step.degree)
        rises = [gap(h * axis) - c for axis in axes]
        a = (rises[0] + gap(-h * axes[0]) - c) / (2 * h * h) if step.degree == 2 else 0
        b = np.concatenate(rises, axis=1).reshape(x.shape) / h - a * h
        if step.degree == 2:
            centre = -b / (2 * or_one(a))
            out = np.where(total(abs(x - centre)) == 0, axes[0], x - centre)
            square = np.maximum(total(centre * centre) - c / or_one(a), 0 * c)
            edge = np.where(a == 0, x, centre + self._on_sphere(out, square, exactly=step.rule.condition.op == "=="))
        else:
            square = or_one(total(b * b))
            edge = -b * c / square + (x - b * total(b * x) / square if len(axes) > 1 else x * (b == 0))
        inward, is_strict = 2 * a * edge + b, step.rule.condition.op in ("<", ">")
        edge = edge + _nudge(edge, inward) / 20 if is_strict else edge
        edge = edge if step.rule.condition.op == "==" else self._shortened(edge, inward)
        margin = total((a * x + b) * x) + c
        self.put(step.slot, edge if step.is_tight else np.where(margin > 0 if is_strict else margin >= 0, x, edge))

    def _on_sphere(self, direction: Stack, square: Stack, *, exactly: bool) -> Stack:
        return direction * root(square / total(direction * direction))

    def _shortened(self, x: Stack, inward: Stack) -> Stack:
        return x


def _column(x: Stack) -> Stack:
    return x.reshape(len(x), -1, 1)


def _nudge(x: Stack, direction: Stack) -> Stack:
    """The direction, at the size of x."""
    size, length = (or_one(abs(each).max(axis=(-2, -1), keepdims=True)) for each in (x, direction))
    return direction * size / length


class FloatRun(Run):
    def __init__(self, plan: Plan, knobs: Knobs, clock: Clock, end: int) -> None:
        super().__init__(plan, knobs)
        self._end = end
        self._clock, self._zero, self._scope = clock, knobs.zero, None
        self._constants = Analysis(self.sizes, {}, clock)
        self._constants.abstract = {name: self.held[name] for name in plan.lengths}
        clock.microseconds += 25 * len(self.held) + sum(x.size for x in self.held.values()) / 50

    @property
    def scope(self) -> Analysis:
        """It keeps the values of nodes until a variable changes."""
        if self._scope is None:
            self._scope = self._constants.binding({name: x for name, x in self.held.items() if x.ndim < 4})
            self._scope.bound_names = frozenset(self.plan.variables)
        return self._scope

    def put(self, slot: Slot, value: Stack) -> None:
        super().put(slot, value)
        self._scope = self._scope if slot[1] >= 0 else None

    def value(self, node: Expr, case: Case) -> Stack:
        bound = {
            v.name: np.eye(extent(v.shape, self.sizes)[0])[:, [k]] if v.kind == "index" else np.full((1, 1), float(k))
            for v, k in case.items()
        }
        inner = self.scope.binding(bound)
        inner.bound_names |= self.plan.lengths.keys()
        self._clock.microseconds += 25
        if self._clock.work > self._end:
            raise Undecided("a run takes too long")
        value = inner.value(node)
        return value.reshape(value.shape[-3:]) + self._zero

    def _define(self, wanted: Class, f: Tuned) -> None:
        super()._define(wanted, f)
        self._constants.abstract[wanted.variable.name] = f
        self._clock.microseconds += 80 + 30 * (0 if f.knots is None else f.knots.shape[1])

    def _bound(self, step: Bound) -> None:
        self._clock.microseconds += 50 * step.degree
        super()._bound(step)

    def _solve(self, step: Solve, start: Stack) -> None:
        x, residual = start, self._residual(step, start)
        for _ in range(NEWTON_STEPS):
            size = np.abs(x).max(axis=1, keepdims=True) + np.abs(residual).max(axis=1, keepdims=True)
            if (np.abs(residual) > 1e-10 * size).any(axis=1).mean() < 0.15:
                return
            slopes = self._jacobian(step, x, residual, 1e-6 * size + 1e-30)
            self._clock.count(slopes, 0.3, calls=8)
            is_square = slopes.shape[1] == slopes.shape[2]
            move = (1 / slopes if slopes[0].size == 1 else inverse(slopes) if is_square else pseudo_inverse(slopes)) @ residual
            x = x - np.where(residual.any(axis=1, keepdims=True), move, 0)
            residual = self._residual(step, x)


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
    """An equation sets a value exactly, even if that is irrational. `held` then has only a close Fraction."""

    def __init__(self, plan: Plan, knobs: Knobs, at: Evaluator) -> None:
        super().__init__(plan, knobs)
        self._at = at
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
        x, tiny = start, Fraction(1, 10**50)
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
        below, above, c = (to_flint(self._residual(step, x + side * h * axis).item()) for side in (-1, 1, 0))
        a, b = (above + below) / 2 - c, (above - below) / 2
        radical = self._at.power(b * b - 4 * a * c, fmpq(1, 2)) * (1 if b > 0 else -1)
        exact = mapped(to_flint, x[0])
        exact[k, 0] += to_flint(h) * ((radical - b) * (1 / (2 * a)) if a else -c / b)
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
        if all(entry.denominator.bit_length() <= PLAIN_BITS for entry in x.flat):
            return x
        nudge = _nudge(x, inward) / 10**5
        return _rounded(x + nudge, abs(nudge).max() / (2 * x.size))

    def point(self) -> Point:
        found = {name: _written(x) if name in self.held else x for name, x in self._exact.items()}
        return Point(self.sizes, {n: Terms((*found[n],)) if n in self.plan.lengths else found[n] for n in self.plan.variables})
