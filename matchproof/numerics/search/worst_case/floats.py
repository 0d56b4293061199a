"""Functions, sequences and counted indices in floats, and how far a condition on them is from failing."""

from __future__ import annotations

from functools import cache, reduce
from typing import Any

import numpy as np

from matchproof.numerics.descent.evaluator import Floats
from matchproof.numerics.descent.margins import terms
from matchproof.numerics.exact.convexity import is_plain_call
from matchproof.numerics.exact.field import unknown_operator
from matchproof.numerics.search.worst_case.knobs import total
from matchproof.theory.operators.stacks import Stack, least_eigenvalue, norm
from matchproof.theory.tree import COMPARISONS, PROPERTIES, Expr, Variable

# A gap below this share of its terms, or below the second number, is put down to rounding.
NOISE, LEAST = 1e-8, 1e-11
PROBES = 26


@cache
def _probes(rows: int, columns: int, turn: int) -> Stack:
    """Values of all scales that stand for every value. Half lie on the axes."""
    rng, size = np.random.default_rng(turn), rows * columns
    directions = rng.normal(size=(PROBES, size))
    directions[::2] = np.eye(size)[np.arange(PROBES // 2) // 2 % size] * (-1) ** np.arange(PROBES // 2)[:, None]
    directions[1::8] = 1
    scales = np.sinh(np.linspace(-2.9, 2.9, PROBES))
    lengths = np.exp(rng.permutation(scales) if turn else scales) / np.linalg.norm(directions, axis=1)
    return (directions * lengths[:, None]).reshape(PROBES, rows, columns)


class Analysis(Floats):
    """`abstract` holds each function as `Tuned`, and each sequence with its terms along the first axis."""

    abstract: dict[str, Any]

    def binding(self, values: dict[str, Stack]) -> Analysis:
        inner = Analysis(self.sizes, values, self.clock, self)
        inner.abstract = self.abstract
        return inner

    def along(self, stack: Stack) -> Stack:
        """Matrices laid along the axis of a new binder."""
        return stack.reshape(len(stack), *[1] * (self.axes - 2), *stack.shape[1:])

    def _counted(self, node: Expr) -> tuple[Analysis, Stack]:
        """The scope in which a natural number takes each value along a new axis, and where it is below its count."""
        count = self.value(node.args[1]) if node.args[1:] else np.array(len(self.abstract[min(node.free)]))
        t = self.spread(np.arange(max(count.max(), 1.0)))
        return self.binding({node.value.name: t}), t < count

    def _compute(self, node: Expr) -> Stack:
        args = node.args
        match node.op:
            case "term":
                sequence, t = self.abstract[args[0].value.name], self.value(args[1])
                return sequence.take(t.astype(int).reshape(t.shape[:-3]), axis=0, mode="clip")
            case "position":
                return np.arange(self.dims(args[0].dims)[0])[None] @ self.value(args[0])
            case "unit_at":
                return 1.0 * (np.arange(self.dims(node.dims)[0])[:, None] == self.value(args[0]))
            case "series":
                inner, is_in = self._counted(node)
                return np.where(is_in, inner.value(args[0]), 0).sum(axis=0)
            case "product":
                return self._product(node)
            case "apply":
                self.clock.count(x := self.value(args[1]), 0.1, calls=4)
                return self.abstract[args[0].value.name].value(x)
            case "gradient":
                return self._gradient(args[0], node.value, self.value(args[1]))
            case "indicator":
                return 1.0 * (self.slack(args[0]) > 0)
        return super()._compute(node)

    def _product(self, node: Expr) -> Stack:
        if node.value.name not in node.args[0].free and (count := self.value(node.args[1])).size == 1:
            self.clock.count(base := self.value(node.args[0]), 0.3, calls=5)
            return np.linalg.matrix_power(base, int(count.item()))
        inner, is_in = self._counted(node)
        factors = np.where(is_in, inner.value(node.args[0]), np.eye(self.dims(node.dims)[0]))
        self.clock.count(factors, 0.03, calls=len(factors) // 3 * (factors.shape[-1] > 1))
        return factors.prod(axis=0) if factors.shape[-1] == 1 else reduce(np.matmul, factors[::-1])

    def _gradient(self, body: Expr, x: Variable, point: Stack) -> Stack:
        self.clock.count(point, 0.1, calls=4)
        if is_plain_call(body, x):
            return self.abstract[body.args[0].value.name].gradient(point)
        size, step = point.shape[-2] * point.shape[-1], 1e-5 * (norm(point) + 1e-3)
        axes = self.along(np.vstack([np.eye(size), -np.eye(size)]).reshape(-1, *point.shape[-2:]))
        values = self.binding({x.name: point + step * axes}).value(body) + 0 * axes[..., :1, :1]
        return np.moveaxis(((values[:size] - values[size:]) / (2 * step))[..., 0], 0, -2)

    def slack(self, node: Expr, measure: str = "terms") -> Stack:
        """A number from -1 to 1 that is positive where the condition holds. A gap is set against the `measure`."""
        op, args = node.op, node.args
        if op in COMPARISONS or op in ("is_psd", "is_pd"):
            return self._comparison(node, measure)
        if op in PROPERTIES:
            return self._property(node, measure)
        if op in ("every", "some", "forall", "exists"):
            inner, is_in = self._counted(node) if op in ("every", "some") else self._cases(node)
            sign = 1 if op in ("every", "forall") else -1
            return sign * np.where(is_in, sign * inner.slack(args[0], measure), 1).min(axis=0)
        parts = [self.slack(arg, measure) for arg in args]
        match op:
            case "and" | "or":
                return reduce(np.minimum if op == "and" else np.fmax, parts)
            case "not":
                return -parts[0]
            case "implies":
                return np.fmax(-parts[0], parts[1])
            case "iff":
                return np.minimum(np.maximum(-parts[0], parts[1]), np.maximum(parts[0], -parts[1]))
        raise unknown_operator(op)

    def _near(self, binder: Expr) -> Stack:
        """Probes around a variable that the condition names, or else around the centre of a function."""
        dims, names = self.dims(binder.value.shape), sorted(binder.free)
        named = (n.value for n in binder.walk() if n.op == "var" and n.value.name in names and n.value.kind == "vector")
        places = [self.values[v.name] for v in named] if binder.op == "forall" else []
        places += [self.abstract[name].centre for name in names if hasattr(self.abstract.get(name), "centre")]
        centres = (place for place in places if place.ndim == 3 and place.shape[1:] == dims)
        return self.along(_probes(*dims, self.axes % 2)) + next(centres, 0)

    def _cases(self, binder: Expr) -> tuple[Analysis, Stack]:
        if (x := binder.value).kind == "index":
            values = self.spread(np.eye(self.dims(x.shape)[0]))
        elif x.kind in ("positive", "simplex"):
            values = np.abs(self.along(_probes(*self.dims(x.shape), 0)))
            values = values / total(values) if x.kind == "simplex" else values
        elif x.kind in ("real", "vector", "matrix"):
            # The variables of the claim are the likeliest to break a condition.
            near, dims = self._near(binder), self.dims(x.shape)
            named = [value for value in self.values.values() if value.ndim == 3 and value.shape[1:] == dims]
            values = np.stack(np.broadcast_arrays(*near, *named))
        else:
            raise unknown_operator(f"forall over {x.kind}")
        return self.binding({x.name: values}), self.spread(np.ones(len(values), dtype=bool))

    def _comparison(self, node: Expr, measure: str) -> Stack:
        op, sides = node.op, [*map(self.value, node.args)]
        parts = [norm(self.value(term)) for side in node.args for _, term in terms(side)]
        size = sum(parts, np.zeros((1, 1)))
        self.clock.count(size, 0.05, calls=3 + len(parts) // 2)
        if op in ("is_psd", "is_pd"):
            gap = least_eigenvalue(sides[0] + sides[0].mT) / 2
        else:
            gap = sides[0] - sides[1] if ">" in op else sides[1] - sides[0]
            gap = -norm(gap) if op == "==" else norm(gap) if op == "!=" else gap
        gap = gap - NOISE * size if op in ("<", ">", "!=", "is_pd") else gap + NOISE * size + LEAST
        if measure == "gap" or len(parts) < 2:
            return np.where(size > 0, gap / (1 + np.abs(gap)), np.sign(gap - LEAST / 2))
        is_two_sided = measure == "sides" and len(sides) == 2 and all(map(terms, node.args))
        return gap / ((norm(sides[0]) + norm(sides[1]) if is_two_sided else size) + NOISE * size + LEAST)

    def _property(self, node: Expr, measure: str) -> Stack:
        """That of a condition on a function, along some chords."""
        if node.op == "differentiable":
            return np.ones((1, 1))
        x, given = node.value, [*map(self.value, node.args[1:])]
        centre, out, across = (
            self._near(node),
            *(self.along(_probes(*self.dims(x.shape), k)) for k in (self.axes % 2, 2)),
        )
        step = np.where(self.spread(np.arange(PROBES) % 3 == 2), across, out)
        step = step / norm(step) * (norm(out) if node.op == "subgradient" else norm(out) ** 0.5 / 4)
        points = (given[1] + 0 * step, given[1] + step) if node.op == "subgradient" else (centre - step, centre + step)
        first, last, middle = (self.binding({x.name: p}).value(node.args[0]) for p in (*points, centre))
        if node.op == "subgradient":
            high, low = last - first, total(given[0] * step)
        elif node.op == "lipschitz":
            high, low = 2 * given[0] * norm(step), norm(last - first)
        else:
            bend, level = first + last - 2 * middle, given[0] * norm(step) ** 2
            high, low = (bend, level) if node.op == "convex" else (level, norm(bend))
        size = norm(first) + norm(last)
        self.clock.count(size, 0.1, calls=12)
        noise = NOISE * (size + np.abs(low)) + LEAST
        return ((high - low + noise) / (np.abs(high) + np.abs(low) + noise + size * (measure == "gap"))).min(axis=0)
