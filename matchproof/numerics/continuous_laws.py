"""Continuous laws that Monte Carlo puts in place of a point's finite law, where the assumptions still hold.

The new law has the mean of the finite one. It has its covariance too, unless no assumption speaks of that. It stays
between the extreme atoms on each side that an assumption bounds. Any other assumption on the law rules it out.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, exp, expm1, inf, sqrt

import numpy as np

from matchproof.numerics.exact.field import doubles
from matchproof.numerics.exact.values import FiniteLaw
from matchproof.numerics.search.assumptions import conjuncts
from matchproof.theory.language.claim import Claim
from matchproof.theory.operators import OPERATORS
from matchproof.theory.operators.degrees import degree_in
from matchproof.theory.operators.stacks import Stack, spectral
from matchproof.theory.tree import Expr, Variable

Draw = Callable[[np.random.Generator, tuple[int, ...]], Stack]

# What grows no faster than its arguments, and what is bounded.
_LIPSCHITZ = ("sum", "series", "abs", "max", "min", "max_entry", "norm", "logsumexp", "gradient", "provided")
_BOUNDED = ("indicator", "sigmoid", "tanh", "softmax")


@dataclass(frozen=True)
class Family:
    """A law on the line, with its mean, its standard deviation and the ends of its support."""

    name: str
    draw: Draw
    mean: float
    deviation: float
    low: float = 0
    high: float = inf


def families(growth: float) -> list[Family]:
    """Those under which a term that grows as this power has four moments. With no such power, the bounded one."""
    beta = Family("beta(1, 3)", lambda rng, shape: rng.beta(1, 3, shape), 1 / 4, sqrt(3 / 80), high=1)
    if growth == inf:
        return [beta]
    k, s = 4 * max(ceil(growth), 1) + 1, 0.75 / max(growth, 1)
    m = exp(s * s / 2)
    return [
        Family(f"Student({k})", lambda rng, shape: rng.standard_t(k, shape), 0, sqrt(k / (k - 2)), low=-inf),
        Family(f"Pareto({k})", lambda rng, shape: rng.pareto(k, shape), 1 / (k - 1), sqrt(k / (k - 2)) / (k - 1)),
        Family("log-normal", lambda rng, shape: rng.lognormal(0, s, shape), m, m * sqrt(expm1(s * s))),
        Family("exponential", lambda rng, shape: rng.exponential(1, shape), 1, 1),
        beta,
    ]


def growth(node: Expr, random: frozenset[str]) -> float | None:
    """A power of the random variables that bounds the term, or `inf` if it is only continuous. None if in doubt."""
    if random.isdisjoint(node.free) or node.op in _BOUNDED:
        return 0
    if node.op == "var":
        return 1
    if None in (found := [growth(arg, random) for arg in node.args if arg.shape]):
        return None
    parts = [power or 0.0 for power in found]
    linearity = OPERATORS[node.op].linearity if node.op in OPERATORS else None
    if node.op == "**" and (k := node.args[1].constant) is not None and k > 0:
        return parts[0] * float(k)
    if node.op == "gradient" and node.args[0].op != "apply":
        return None
    if linearity == "linear" or node.op in _LIPSCHITZ or (node.op == "/" and random.isdisjoint(node.args[1].free)):
        return max(parts)
    return {"apply": 2 * parts[-1], "sqrt": parts[0] / 2, "exp": inf}.get(node.op, sum(parts) if linearity else None)


def _random(mean: Expr) -> frozenset[str]:
    return frozenset(law.value.name for law in mean.args[1:])


def _means(node: Expr, law: Variable) -> list[Expr]:
    return [part for part in node.walk() if part.op == "E" and law.name in part.free]


def _bounded_sides(condition: Expr) -> set[str] | None:
    """The sides that `prob(...) == 1` bounds, if it says that a scalar lies in an interval."""
    mean, *other = condition.args
    if condition.op != "==" or other[0].constant != 1 or mean.op != "E" or mean.args[0].op != "indicator":
        return None
    if [law.op for law in mean.args[1:]] != ["law"] or mean.args[1].value.sizes:
        return None
    sides = set[str]()
    for part in conjuncts(mean.args[0].args):
        if part.op not in ("<", "<=", ">", ">="):
            return None
        small, large = part.args if "<" in part.op else part.args[::-1]
        powers = [degree_in(x, _random(mean)) for x in (small.args[0] if small.op == "abs" else small, large)]
        if max(powers) > 1:
            return None
        is_plain = sorted(powers) == [0, 1] and (large if powers[1] else small).op == "var"
        sides |= {"low" if powers[1] else "high"} if is_plain else {"low", "high"}
    return sides


@dataclass(frozen=True)
class StandIn:
    """A family, shifted and scaled. The entries of a vector or a matrix are mixtures of independent draws."""

    family: Family
    mean: Stack
    scale: Stack

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Stack:
        standard = (self.family.draw(rng, (*shape, self.mean.size)) - self.family.mean) / self.family.deviation
        return self.mean + (standard @ self.scale).reshape(*shape, *self.mean.shape)


def stand_ins(claim: Claim, law: Variable, given: FiniteLaw) -> list[StandIn]:
    """The continuous laws that can take the place of this one, at a point that meets the assumptions."""
    shown, sides = _means(claim.show, law), {"low"} if law.of == "positive" else set()
    # A mean inside a mean is taken from the finite law, so it must not change either.
    kept = [inner for mean in claim.show.walk() if mean.op == "E" for inner in _means(mean.args[0], law)]
    for condition in (c for c in conjuncts(claim.assumptions) if law.name in c.free):
        bounded = _bounded_sides(condition)
        sides |= bounded or set()
        kept += _means(condition, law) if bounded is None else _means(condition.args[0].args[0], law)
    order = max((degree_in(mean.args[0], _random(mean)) for mean in kept), default=0)
    powers = [growth(mean.args[0], _random(mean)) for mean in shown]
    if law.of not in ("real", "positive", "vector", "matrix") or order > 2 or not powers or None in powers:
        return []
    if inf in powers and any(node.op == "normal" for node in claim.nodes):
        return []
    atoms, weights = np.array([doubles(atom).ravel() for atom in given.atoms]), np.array(given.weights, dtype=float)
    centred = atoms - (mean := weights @ atoms)
    root = spectral(lambda variance: np.sqrt(np.maximum(variance, 0)), centred.T * weights @ centred)
    found = []
    for family in families(max(power or 0 for power in powers)) if len({*map(tuple, atoms)}) > 1 else ():
        rooms = {"low": centred.min() / (family.low - family.mean), "high": centred.max() / (family.high - family.mean)}
        share = min([1, *(rooms[side] * family.deviation / root.item() for side in sides)])
        if share == 1 or (share > 0 and order < 2):
            found.append(StandIn(family, mean.reshape(given.atoms[0].shape), root * share))
    return found
