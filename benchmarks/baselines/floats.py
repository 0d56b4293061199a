"""The value of a tree in floating point, and Gaussian draws of each type."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from matchproof.theory.operators import OPERATORS
from matchproof.theory.sizes import SCALAR, Shape, extent
from matchproof.theory.tree import Expr, Variable

# A limit, a derivative or a mean is estimated this many times, and the spread gives the error.
ESTIMATES, SAMPLES = 16, 500
FAR, STEPS = np.geomspace(1e5, 1e7, ESTIMATES), np.geomspace(1e-4, 1e-6, ESTIMATES)
# Keeps a definite matrix well conditioned, as a careful tester would.
JITTER = 0.1
# Eigenvalues and singular values below this share of the largest are rounding.
CUTOFF = 1e-11

OPERATIONS = {name: operator.floats for name, operator in OPERATORS.items()} | {
    "pinv": lambda a: np.linalg.pinv(a, rtol=CUTOFF),
    "rank": lambda a: np.asarray(np.linalg.matrix_rank(a, rtol=CUTOFF), dtype=float)[..., None, None],
}


def frames(noise: Any) -> Any:
    q, r = np.linalg.qr(noise)
    return q * np.sign(np.linalg.diagonal(r))[..., None, :]


@dataclass(frozen=True)
class Floats:
    """A point. Values are matrices; inside E a leading axis holds the samples."""

    rng: np.random.Generator
    sizes: dict[str, int]
    values: dict[str, Any]
    estimate: int = 0
    memo: dict[Expr, Any] = field(default_factory=dict)

    def dims(self, shape: Shape) -> tuple[int, ...]:
        return extent(shape, self.sizes)

    def binding(self, values: dict[str, Any]) -> Floats:
        return replace(self, values=self.values | values, memo={})

    def units(self, index: Variable) -> list[Floats]:
        return [self.binding({index.name: unit[:, None]}) for unit in np.eye(self.dims(index.shape)[0])]

    def draw(self, variable: Variable) -> Any:
        g = self.rng.standard_normal(self.dims(variable.shape))
        match variable.kind:
            case "positive":
                return np.exp(g)
            case "symmetric":
                return g + g.T
            case "psd" | "pd":
                return g @ g.T + (variable.kind == "pd") * JITTER * np.eye(len(g))
            case "orthonormal":
                return frames(g)
            case "index":
                return (g == g.max()).astype(float)
            case "simplex" | "stochastic":
                return np.exp(g) / np.exp(g).sum(axis=variable.axes - 1, keepdims=True)
        return g

    def estimates(self, node: Expr) -> list[Any]:
        return [replace(self, estimate=k, memo={}).value(node) for k in range(ESTIMATES)]

    def value(self, node: Expr) -> Any:
        if node not in self.memo:
            self.memo[node] = self._compute(node)
        return self.memo[node]

    def _compute(self, node: Expr) -> Any:
        match node.op:
            case "var":
                return self.values[node.value.name]
            case "number" | "size":
                return np.full((1, 1), float(self.sizes[node.value] if node.op == "size" else node.value))
            case "eye" | "zeros":
                return np.eye(*self.dims(node.dims)) * (node.op == "eye")
            case "basis":
                return np.eye(self.dims(node.dims)[0])[:, [node.value]]
            case "sum":
                return sum(at.value(node.args[0]) for at in self.units(node.value))
            case "limit":
                return self._with(node, np.full((1, 1), FAR[self.estimate]))
            case "diff":
                x = self.values[node.value.name]
                step = STEPS[self.estimate] * abs(x)
                return (self._with(node, x + step) - self._with(node, x - step)) / (2 * step)
            case "derivative":
                x, step = self.value(node.args[1]), STEPS[self.estimate]
                move = step * self.value(node.args[2])
                return (self._with(node, x + move) - self._with(node, x - move)) / (2 * step)
            case "provided":
                return self.value(node.args[0])
            case "E":
                body = self.binding({law.value.name: self._sample(law) for law in node.args[1:]}).value(node.args[0])
                return body.mean(axis=0) if body.ndim == 3 else body
            case "**" if node.shape != SCALAR:
                return np.linalg.matrix_power(self.value(node.args[0]), int(node.args[1].constant or 0))
        return OPERATIONS[node.op](*map(self.value, node.args))

    def _with(self, binder: Expr, x: Any) -> Any:
        return self.binding({binder.value.name: x}).value(binder.args[0])

    def _sample(self, law: Expr) -> Any:
        noise = self.rng.standard_normal((SAMPLES, *self.dims(law.dims)))
        if law.op == "haar":
            return frames(noise)
        mean, covariance = map(self.value, law.args)
        variances, axes = np.linalg.eigh(covariance)
        return mean + (axes * np.sqrt(variances.clip(min=0))) @ noise
