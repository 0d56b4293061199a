"""An admissible point of the plainest values, for assumptions that tie several functions together."""

from fractions import Fraction
from typing import Any

import numpy as np

from matchproof.numerics.exact.draws import exact
from matchproof.numerics.exact.family import Piecewise
from matchproof.numerics.exact.point import Point, Status, outcome
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.exact.values import FiniteLaw
from matchproof.theory.language.claim import Claim
from matchproof.theory.sizes import length
from matchproof.theory.tree import Variable

MAX_WORK = 20_000


def _values(v: Variable, point: Point) -> list[Any]:
    """The plain values of a variable. The first is 1, the identity, or a fair sign."""
    one = exact(np.eye(*point.dims(v), dtype=int).tolist())
    if v.kind == "law":
        fair = FiniteLaw.of([one, -one], [Fraction(1)] * 2)
        sure = [FiniteLaw.of([atom], [Fraction(1)]) for atom in (one, one * 0)]
        return sure[:1] if v.of == "index" else [fair, *sure]
    if v.kind != "function":
        return [one] if v.kind == "index" else [one, one * 0, one * 2, one / 4]
    d, m = length(v.sizes[0], point.sizes), len(one)
    identity, flat = exact(np.eye(d, m, dtype=int).tolist()), exact([[0] * d] * d)
    affine = [(identity, one * 0), (identity * 0, one), (identity * 0, one * 0)]
    # The squared error, as a function of a forecast and an outcome.
    gap = identity - identity[::-1]
    error = [Piecewise(gap @ gap.T * 2, identity * 0, one * 0)] if m == 1 < d else []
    first, *constants = (Piecewise(flat, *pair) for pair in affine)
    return [first, *error, *constants]


def point_of(claim: Claim, sizes: dict[str, int], meter: Meter) -> Point:
    """A point that meets as many conditions as it can, by a change of one variable for each that fails."""
    values = {v.name: _values(v, Point(sizes, {})) for v in claim.variables}
    point, end = Point(sizes, {name: each[0] for name, each in values.items()}), meter.spent + MAX_WORK
    found = outcome(claim.conditions, None, point, meter)
    while found.status is not Status.HOLDS:
        names = [name for name in values if name in claim.conditions[found.met].free]
        moves = (point.updated(name, value) for name in reversed(names) for value in values[name])
        tried = ((moved, outcome(claim.conditions, None, moved, meter)) for moved in moves if meter.spent < end)
        if (better := next((pair for pair in tried if pair[1].met > found.met), None)) is None:
            break
        point, found = better
    return point
