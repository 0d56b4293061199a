"""Monte Carlo for any claim that compares expectations. It samples the laws and knows no moment formula."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from matchproof.numerics.descent.evaluator import SLOPES, STENCIL
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.field import Undecided, Undefined, doubles
from matchproof.numerics.exact.means import parameters
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.rational import RationalField, precise
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.statistics import Interval, around
from matchproof.theory.language.claim import Claim
from matchproof.theory.operators import OPERATORS
from matchproof.theory.operators.stacks import least_eigenvalue, norm, orthonormalised, unless_symmetric
from matchproof.theory.tree import Expr

BATCHES, BATCH = 40, 1500
POINTS = 4
# Rounding moves a sum of floats by about this share of its terms, even with no sampling error.
_ROUNDING = 1e-9
# The step of a difference quotient, as a share of the point.
_STEP = 1e-4


@dataclass(frozen=True)
class Sampled:
    """The left side less the right at one point: the entry that lies farthest from zero, in standard errors."""

    point: dict[str, Any]
    relation: str
    difference: Interval
    agrees: bool


class _Sampler:
    def __init__(self, at: Evaluator, rng: np.random.Generator) -> None:
        self.at, self.rng = at, rng

    def value(self, node: Expr, drawn: dict[str, Any]) -> Any:
        """The value at each sample. The leading axes are (batch, draw) inside E, and the batch left out outside it."""
        if node.op == "var" and node.value.name in drawn:
            return drawn[node.value.name]
        if node.free.isdisjoint(drawn) and not has_mean(node):
            return doubles(self.at.value(node))
        if node.op == "E":
            body = self.value(node.args[0], {law.value.name: self._draw(law) for law in node.args[1:]})
            means = np.broadcast_to(body, (BATCHES, BATCH, *body.shape[-2:])).mean(axis=1, keepdims=True)
            return (means.sum(axis=0) - means) / (BATCHES - 1) if not drawn else means
        if node.op == "sum":
            return sum(_Sampler(case, self.rng).value(node.args[0], drawn) for case in self.at.cases(node.value))
        if node.op == "provided":
            if not self._holds(node.args[1], drawn):
                raise Undefined("a sample lies outside the domain of a function")
            return self.value(node.args[0], drawn)
        if node.op == "derivative" and not has_mean(node.args[0]):
            return self._derivative(node, drawn)
        operator = OPERATORS.get(node.op)
        # A rank in floats rests on a tolerance, which no interval accounts for.
        if operator is None or operator.floats is None or operator.hints.reads_rank:
            raise Undecided(f"{node.op} is not sampled")
        return operator.floats(*(self.value(arg, drawn) for arg in node.args))

    def _holds(self, condition: Expr, drawn: dict[str, Any]) -> bool:
        """Whether every sample meets what a type demands, up to rounding."""
        if condition.op == "and":
            return all(self._holds(part, drawn) for part in condition.args)
        if condition.op == "forall":
            cases = (_Sampler(case, self.rng) for case in self.at.cases(condition.value))
            return all(case._holds(condition.args[0], drawn) for case in cases)
        if condition.op not in ("==", ">=", ">", "is_psd", "is_pd"):
            raise Undecided(f"{condition.op} is not sampled")
        a, *others = (self.value(arg, drawn) for arg in condition.args)
        gap = a - others[0] if others else least_eigenvalue(a) + unless_symmetric(a)
        return bool(np.all((-np.abs(gap) if condition.op == "==" else gap) >= -_ROUNDING * (1 + norm(a))))

    def _derivative(self, node: Expr, drawn: dict[str, Any]) -> Any:
        """A central difference of fourth order."""
        body, name = node.args[0], node.value.name
        point, direction = (self.value(arg, drawn) for arg in node.args[1:])
        step = _STEP * (norm(point) + 1e-2)
        moved = (self.value(body, drawn | {name: point + k * step * direction}) for k in STENCIL)
        return sum(weight * value for weight, value in zip(SLOPES, moved, strict=True)) / step

    def _draw(self, law: Expr) -> Any:
        noise = self.rng.standard_normal((BATCHES, BATCH, *self.at.dims(law.dims)))
        if law.op == "haar":
            return orthonormalised(noise)
        mean, covariance = map(doubles, parameters(self.at, law))
        variances, axes = np.linalg.eigh(covariance)
        variances[variances < variances.max() * 1e-14] = 0
        return mean + (axes * np.sqrt(variances)) @ noise


def has_mean(node: Expr) -> bool:
    return any(part.op == "E" for part in node.walk())


def _is_moderate(point: Point) -> bool:
    entries = [abs(x) for value in point.values.values() for x in value.flat]
    return (
        point.is_rational
        and max(point.sizes.values(), default=1) <= 4
        and all(x == 0 or 0.1 <= x <= 20 for x in entries)
    )


def _spread(points: list[Point]) -> list[Point]:
    """A few of the points: one of each largest size, since a missing factor shows only at some, and then others."""
    by_size = {max(point.sizes.values(), default=1): point for point in points}
    others = points[:: max(len(points) // POINTS, 1)][::-1]
    return list(dict.fromkeys([*(by_size[n] for n in sorted(by_size)), *others]))[:POINTS]


def sample(claim: Claim, points: Sequence[Point], seed: int, alarm: float) -> list[Sampled]:
    """Intervals at a few admissible points, which together miss with probability `alarm`."""
    links = claim.show.args if claim.show.op == "and" else (claim.show,)
    if not all(link.op in ("==", "<", "<=", ">", ">=") for link in links) or not has_mean(claim.show):
        return []
    rng, found = np.random.default_rng(seed), []
    for point in _spread(list(filter(_is_moderate, points))):
        for link in links:
            try:
                with precise(), np.errstate(all="raise", under="ignore"):
                    sampler = _Sampler(point.evaluator(RationalField(), Meter()), rng)
                    sides = [sampler.value(side, {}) for side in link.args]
                    difference, agrees = _compared(link.op, sides[0], sides[1], alarm / (POINTS * len(links)))
            except (Undecided, Undefined, ArithmeticError, np.linalg.LinAlgError):
                continue
            found.append(Sampled(point.as_json(claim), link.op, difference, agrees))
    return found


def _compared(relation: str, left: Any, right: Any, alarm: float) -> tuple[Interval, bool]:
    """The interval of the difference, by a jackknife over batches, and whether it allows the relation."""
    gaps = np.broadcast_to(left - right, (BATCHES, 1, *left.shape[-2:])).reshape(BATCHES, -1)
    if not np.isfinite(gaps).all():
        raise Undefined("a sample has no value")
    floor = _ROUNDING * max(np.abs(left).max(), np.abs(right).max(), 1)
    errors = gaps.std(axis=0) * np.sqrt(BATCHES - 1) + floor
    k = int(np.argmax(np.abs(gaps.mean(axis=0)) / errors))
    found = around(float(gaps[:, k].mean()), float(errors[k]), BATCHES, alarm / gaps.shape[1])
    return found, (found.low <= 0 or ">" in relation) and (found.high >= 0 or "<" in relation)
