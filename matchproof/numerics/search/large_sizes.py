"""The search at large sizes, where a dropped √d or log n shows: up to a point that fails, then down to the least."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import isqrt

from matchproof.numerics.exact import compact
from matchproof.numerics.exact.draws import exact
from matchproof.numerics.exact.point import (
    LARGEST_SIZE,
    LargePoint,
    Outcome,
    Point,
    Status,
    judge,
)
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.exact.window import WINDOW
from matchproof.numerics.search.shrink import complexity
from matchproof.numerics.search.simple_points import PointFamily, patterns
from matchproof.theory.language.claim import Claim

# Squares, so that a constant unit vector is rational.
RUNGS = (LARGEST_SIZE, 4096, 256, 36)
# After this many families in a row that give no new point, there are none.
PATIENCE = 60


class Ladder:
    """`rungs` are the sizes still worth trying. Half of the families go to the first."""

    def __init__(self, claim: Claim, seed: int, landmarks: list[Fraction]) -> None:
        self.claim, self.meter, self._landmarks = claim, Meter(), landmarks
        near = {int(c) + k for c in landmarks for k in (0, 1) if WINDOW < c < LARGEST_SIZE}
        # A constant vector with ‖v‖² = p/q is rational where the size is pq times a square.
        equations = (node for condition in claim.assumptions for node in condition.walk() if node.op == "==")
        sides = (side.constant for node in equations for side in node.args if side.constant)
        scaled = {n for c in sides if (n := abs(c.numerator) * c.denominator * RUNGS[1]) <= LARGEST_SIZE}
        self.rungs = list(dict.fromkeys([*RUNGS, *sorted(near)[-4:], *sorted(scaled)[:2]])) * bool(claim.sizes)
        self._choose, self._counts = random.Random(seed).randrange, Counter[tuple[int, Status]]()
        self._seen: set[Hashable] = set()
        self._idle = 0
        self._origins: dict[Point, tuple[PointFamily, int]] = {}

    def climb(self, visit: Callable[[Point, Meter], Outcome]) -> None:
        """Visits the points of one family."""
        n = self.rungs[self._choose(2) * self._choose(len(self.rungs))]
        family = PointFamily(self.claim, self._choose(2**32), self._landmarks, self.meter)
        self.meter.spent, self._idle = self.meter.spent + 25, self._idle + 1
        for point in family.points(n):
            if (key := point.key) not in self._seen and point.is_sound(self.claim):
                self._seen.add(key)
                status, self._idle = visit(point, self.meter).status, 0
                self._counts[n, status] += 1
                if status in (Status.FAILS, Status.UNDEFINED):
                    self._origins[point] = family, n
                    break
        if self._idle >= PATIENCE:
            self.rungs.clear()
        elif self._counts[n, Status.UNDECIDED] > 1 + self._counts[n, Status.HOLDS]:
            self.rungs.remove(n)

    def shrunk(self, point: Point) -> Point:
        """The least point like this one. A point that was not found here stays as it is."""
        return _shrunk(point, *self._origins[point]) if point in self._origins else point


def _shrunk(point: Point, family: PointFamily, n: int) -> Point:
    """A plain point of least sizes with the outcome of the family's point at n. A small one is written out in full."""
    claim, status = family.claim, judge(family.claim, point).status

    def kept(trials: Iterable[Point]) -> Point | None:
        return next((p for p in trials if p.is_sound(claim) and judge(claim, p).status is status), None)

    def resized(point: Point, names: list[str], size: int) -> Point | None:
        smaller = replace(point, sizes=point.sizes | dict.fromkeys(names, size))
        values = {v.name: point.values[v.name][tuple(map(slice, smaller.dims(v)))] for v in claim.variables}
        return kept([replace(smaller, values=values)])

    # Where entries depend on the size, as in a unit vector, only the family can follow it down.
    root = max(k for k in range(1, isqrt(n) + 1) if n % (k * k) == 0)
    on_squares = _least(lambda k: kept(family.points(n // root**2 * k * k)), isqrt(WINDOW) + 1, root)
    point = min(
        filter(None, (point, on_squares, _least(lambda k: kept(family.points(k)), WINDOW + 1, n))), key=complexity
    )
    for _ in range(2):
        for name in claim.sizes:
            point = resized(point, [name], 1) or point
        for variable in claim.variables:
            zero = [0 * point.values[variable.name]] * (variable.kind != "index")
            plain = (point.updated(variable.name, value) for value in (*zero, *patterns(variable, point)))
            point = kept([p for p in plain if complexity(p) < complexity(point)]) or point
        for top in sorted({size for size in point.sizes.values() if size > WINDOW}):
            names = [name for name, size in point.sizes.items() if size == top]
            point = _least(partial(resized, point, names), WINDOW + 1, top) or point
    return point if isinstance(point, LargePoint) and point.is_compact else written_out(claim, point)


def _least(trial: Callable[[int], Point | None], low: int, high: int) -> Point | None:
    """By bisection, the trial at the least number that gives one."""
    best = None
    while low <= high:
        middle = min((low + high) // 2, 2 * isqrt(low * high))
        if found := trial(middle):
            best, high = found, middle - 1
        else:
            low = middle + 1
    return best


def written_out(claim: Claim, point: Point) -> Point:
    values = {}
    for variable in claim.variables:
        extent = point.extent(variable.shape)
        value = values[variable.name] = point.values[variable.name]
        if value.shape != extent:
            values[variable.name] = exact(compact.first(compact.written(value.tolist(), extent), *extent))
    return Point(point.sizes, values)
