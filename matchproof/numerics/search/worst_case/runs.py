"""Takes the steps of a plan for a stack of knobs. `FloatRun` does so in floats."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from matchproof.numerics.descent.evaluator import Clock
from matchproof.numerics.exact.field import Undecided
from matchproof.numerics.search.worst_case import functions, values
from matchproof.numerics.search.worst_case.cases import Case, Slot
from matchproof.numerics.search.worst_case.floats import Analysis
from matchproof.numerics.search.worst_case.functions import Class, Tuned
from matchproof.numerics.search.worst_case.knobs import Knobs, or_one, root, total
from matchproof.numerics.search.worst_case.plan import Assign, Bound, Plan, Solve
from matchproof.theory.operators.stacks import Stack, inverse, pseudo_inverse
from matchproof.theory.sizes import extent
from matchproof.theory.tree import Expr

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
        return self.held[slot[0]] if slot[1] < 0 else self.held[slot[0]][slot[1]].copy()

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
        if slot in self._free:
            return x
        if f is None or f.centre.shape != x.shape:
            return self.get((slot[0], slot[1] - 1)) if slot[1] > 0 else x + 1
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
        self.put(step.slot, self._bounded(step, self.get(step.slot)))

    def _bounded(self, step: Bound, x: Stack) -> Stack:
        """x within the bound. The gap is taken to be a·|x|² + b·x + c, which gives a half-space or a ball."""

        def gap(at: Stack) -> Stack:
            self.put(step.slot, at)
            return self.value(step.gap, step.rule.case)

        axes = np.eye(x.shape[-2] * x.shape[-1], dtype=int).reshape(-1, *x.shape[-2:])
        c = gap(self.knobs.zero * axes[0])
        # A step of the size of the answer loses no digits.
        h = self.knobs.zero + 1 if x.dtype == object else 1 + np.abs(c) ** (1 / step.degree)
        rises = [gap(h * axis) - c for axis in axes]
        a = (rises[0] + gap(-h * axes[0]) - c) / (2 * h * h) if step.degree == 2 else self.knobs.zero
        b = np.concatenate(rises, axis=1).reshape(x.shape[-3:]) / h - a * h
        if step.degree == 2:
            centre = -b / (2 * or_one(a))
            out = np.where(total(abs(x - centre)) == 0, axes[0], x - centre)
            square = np.maximum(total(centre * centre) - c / or_one(a), 0 * c)
            edge = np.where(a == 0, x, centre + self._on_sphere(out, square, exactly=step.rule.condition.op == "=="))
        else:
            square = or_one(total(b * b))
            edge = -b * c / square + (x - b * total(b * x) / square if len(axes) > 1 else x * (b == 0))
        inward, is_strict = 2 * a * edge + b, step.rule.condition.op in ("<", ">")
        edge = edge + nudge(edge, inward) / 20 if is_strict else edge
        edge = edge if step.rule.condition.op == "==" else self._shortened(edge, inward)
        margin = total((a * x + b) * x) + c
        return edge if step.is_tight else np.where(margin > 0 if is_strict else margin >= 0, x, edge)

    def _on_sphere(self, direction: Stack, square: Stack, *, exactly: bool) -> Stack:
        return direction * root(square / total(direction * direction))

    def _shortened(self, x: Stack, inward: Stack) -> Stack:
        return x


def _column(x: Stack) -> Stack:
    return x.reshape(len(x), -1, 1)


def _largest(x: Stack) -> Stack:
    return np.abs(x).max(axis=(-2, -1), keepdims=True)


def nudge(x: Stack, direction: Stack) -> Stack:
    """The direction, at the size of x."""
    return direction * or_one(_largest(x)) / or_one(_largest(direction))


class FloatRun(Run):
    """It raises Undecided once the work on the clock passes `end`. `fault` is what the equations were missed by."""

    def __init__(self, plan: Plan, knobs: Knobs, clock: Clock, end: int) -> None:
        super().__init__(plan, knobs)
        self._clock, self._end, self._zero = clock, end, knobs.zero
        self.fault = np.zeros(len(self._zero))
        self._scope: Analysis | None = None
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
        if not step.alike:
            self._clock.microseconds += 50 * step.degree
            super()._bound(step)
        elif step.slot[1] == step.alike[0]:
            terms = self.held[step.slot[0]]
            self._clock.count(terms, 0.1 * step.degree, calls=8 * step.degree)
            terms[step.alike] = self._bounded(step, terms[step.alike])

    def _solve(self, step: Solve, start: Stack) -> None:
        x, residual = start, self._residual(step, start)
        scale = _largest(residual)
        for turn in range(NEWTON_STEPS + 1):
            size = _largest(x) + scale + 1e-30
            if (error := _largest(residual) / size).size * 0.15 > (error > 1e-10).sum() or turn == NEWTON_STEPS:
                self.fault = self.fault + np.maximum(error - 1e-9, 0).ravel() ** 0.5
                return
            slopes = self._jacobian(step, x, residual, 1e-6 * size)
            self._clock.count(slopes, 0.3, calls=8)
            invert = inverse if slopes.shape[1] == slopes.shape[2] else pseudo_inverse
            move = residual / slopes if slopes[0].size == 1 else invert(slopes) @ residual
            x = x - np.where(error > 0, move, 0)
            residual = self._residual(step, x)
