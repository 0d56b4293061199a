"""Equations that can be solved outright for one variable. Descent then cannot gain by breaking them slightly."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from matchproof.numerics.descent.evaluator import Floats
from matchproof.numerics.descent.margins import Demand, terms
from matchproof.theory.operators.stacks import Stack
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import Expr


@dataclass(frozen=True)
class Solution:
    """`value` gives the variable from the others. If it is only a rescaling, it keeps the variable in its type."""

    name: str
    value: Callable[[Floats], Stack]
    is_rescaling: bool


def by_rearranging(demand: Demand, name: str) -> Solution | None:
    """The solution for a variable that is one whole term, as Q is in P = APAᵀ + Q; or None."""
    parts = [*terms(demand.node.args[0]), *terms(demand.node.args[1], -1)]
    own = [(sign, term) for sign, term in parts if name in term.free]
    if demand.scopes or len(parts) < 2 or len(own) != 1 or own[0][1].op != "var":
        return None

    def value(at: Floats) -> Stack:
        rest = sum(sign * at.value(term) for sign, term in parts if name not in term.free)
        return np.broadcast_to(-own[0][0] * rest, at.values[name].shape)

    return Solution(name, value, is_rescaling=False)


def by_rescaling(demand: Demand, name: str, sample: Floats, *, signed: bool) -> Solution | None:
    """The solution where one side is homogeneous in the variable (‖v‖ = 1) or in each entry (s[i]·v[i]² = a[i])."""
    own, other = sorted(demand.node.args, key=lambda side: name not in side.free)
    x = sample.values[name]
    if name in other.free or other.constant == 0 or own.shape != SCALAR:
        return None
    if [position for _, position in demand.scopes] not in ([], [None]):
        return None
    if demand.scopes and x.shape[-2:] != sample.dims(demand.scopes[0][0].shape):
        return None

    def side(at: Floats, node: Expr) -> Stack:
        """One number for each point, or a column of them under an index."""
        found = demand.scope(at).value(node)
        return found.swapaxes(0, -2)[0] if found.ndim > 3 else found

    # Homogeneous means that scaling by t multiplies the side by the same power of t everywhere.
    t = 1.5 + np.cos(np.arange(len(x) * x.shape[1])).reshape(len(x), -1, 1)[:, : x.shape[1] if demand.scopes else 1] / 3
    scaled = sample.outer.binding(sample.values | {name: x * t}) if sample.outer else sample
    powers = np.log(side(scaled, own) / side(sample, own)) / np.log(t)
    k = float(powers.flat[0])
    if not (np.abs(powers - k).max() < 1e-8 and abs(k) > 0.1):
        return None
    k, flips = round(k, 6), signed and round(k, 6) % 2 == 1

    def value(at: Floats) -> Stack:
        ratio = side(at, other) / side(at, own)
        return at.values[name] * (np.sign(ratio) * np.abs(ratio) ** (1 / k) if flips else ratio ** (1 / k))

    return Solution(name, value, is_rescaling=True)
