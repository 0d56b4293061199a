"""The search at large sizes, where a dropped √d or log n shows: up to a point that fails, then down to the least."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import isqrt

from matchproof.numerics.exact.draws import Palette
from matchproof.numerics.exact.field import filled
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
from matchproof.numerics.search import large_descent
from matchproof.numerics.search.assumptions import retyped
from matchproof.numerics.search.shrink import complexity
from matchproof.numerics.search.simple_points import PointFamily, patterns
from matchproof.numerics.search.written import WRITTEN_RUNGS, is_affordable, needs_writing_out, written_out
from matchproof.theory.language.claim import Claim
from matchproof.theory.tree import Variable

# Squares, so that a constant unit vector is rational.
RUNGS = (LARGEST_SIZE, 4096, 256, 36)
# After this many families in a row that give no new point, there are none.
PATIENCE = 60
# The share of the work that goes to descents, and the work before the first.
DESCENT_SHARE, HEAD_START = 0.4, 3_000

# The first of some points at which the claim fails as it does at the one that is being shrunk.
Kept = Callable[[Iterable[Point]], Point | None]


class Ladder:
    """`rungs` are the sizes still worth trying. Half of the families go to the first."""

    def __init__(self, claim: Claim, seed: int, landmarks: list[Fraction]) -> None:
        self.claim, self.meter, self._landmarks = claim, Meter(), landmarks
        self._typed = retyped(claim)
        near = {int(c) + k for c in landmarks for k in (0, 1) if WINDOW < c < LARGEST_SIZE}
        # A constant vector with ‖v‖² = p/q is rational where the size is pq times a square.
        equations = (node for condition in claim.assumptions for node in condition.walk() if node.op == "==")
        sides = (side.constant for node in equations for side in node.args if side.constant)
        scaled = {n for c in sides if (n := abs(c.numerator) * c.denominator * RUNGS[1]) <= LARGEST_SIZE}
        self.rungs = list(dict.fromkeys([*RUNGS, *sorted(near)[-4:], *sorted(scaled)[:2]])) * bool(claim.sizes)
        self.rungs *= claim.is_about_matrices
        self._is_written = needs_writing_out(claim)
        self.rungs = [*WRITTEN_RUNGS] if self._is_written and self.rungs else self.rungs
        self._choose, self._counts = random.Random(seed).randrange, Counter[tuple[int, Status]]()
        self._seen: set[Hashable] = set()
        self._idle = 0
        self._origins: dict[Point, tuple[PointFamily, int] | None] = {}
        self._share, self._descended = DESCENT_SHARE * bool(self.rungs and large_descent.can_descend(self._typed)), 0

    def climb(self, visit: Callable[[Point, Meter], Outcome]) -> None:
        """Visits the points of one family, or those of one descent."""
        if self._descended + HEAD_START < self._share * self.meter.spent:
            self._descend(visit)
            return
        n = self.rungs[self._choose(2) * self._choose(len(self.rungs))]
        family = PointFamily(self._typed, self._choose(2**32), self._landmarks, self.meter)
        self.meter.spent, self._idle = self.meter.spent + 25, self._idle + 1
        for point in self._judgeable(family.points(n)):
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

    def _judgeable(self, points: Iterable[Point]) -> Iterable[Point]:
        """The points as they are, or those that can be afforded written out, if the claim needs that."""
        if not self._is_written:
            return points
        sound = (point for point in points if point.is_sound(self.claim) and is_affordable(self.claim, point))
        return (written_out(self.claim, point) for point in sound)

    def _descend(self, visit: Callable[[Point, Meter], Outcome]) -> None:
        spent = self.meter.spent
        for point in large_descent.suggestions(self._typed, Palette(self._choose, self._landmarks), self.meter):
            if point.is_sound(self.claim) and visit(point, self.meter).status in (Status.FAILS, Status.UNDEFINED):
                self._origins[point] = None
                break
        self.meter.spent += 25
        self._descended += self.meter.spent - spent

    def shrunk(self, point: Point) -> Point:
        """The least point like this one. A point that was not found here stays as it is."""
        if point not in self._origins:
            return point
        origin, status = self._origins[point], judge(self.claim, point).status

        def kept(trials: Iterable[Point]) -> Point | None:
            sound = (trial for trial in self._judgeable(trials) if trial.is_sound(self.claim))
            return next((trial for trial in sound if judge(self.claim, trial).status is status), None)

        return _simplified(self._typed, _followed(point, *origin, kept) if origin else point, kept)


def _followed(point: Point, family: PointFamily, n: int, kept: Kept) -> Point:
    """The least point of a family that is kept. Only it can follow entries that depend on the size, such as 1/√n."""
    root = max(k for k in range(1, isqrt(n) + 1) if n % (k * k) == 0)
    on_squares = _least(lambda k: kept(family.points(n // root**2 * k * k)), isqrt(WINDOW) + 1, root)
    on_any = _least(lambda k: kept(family.points(k)), WINDOW + 1, n)
    return min(filter(None, (point, on_squares, on_any)), key=complexity)


def _simplified(claim: Claim, point: Point, kept: Kept) -> Point:
    """A plain point of least sizes that is kept. A small one is written out in full."""

    def resized(point: Point, names: list[str], size: int) -> Point | None:
        smaller = replace(point, sizes=point.sizes | dict.fromkeys(names, size))
        values = {v.name: point.values[v.name][tuple(map(slice, smaller.dims(v)))] for v in claim.variables}
        return kept([replace(smaller, values=values).normalised(claim.variables)])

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
    for variable in (v for v in claim.variables if v.kind == "simplex"):
        point = kept(p for p in _spiked(point, variable) if complexity(p) < complexity(point)) or point
    return point if isinstance(point, LargePoint) and point.is_compact else written_out(claim, point)


def _spiked(point: Point, variable: Variable) -> Iterator[Point]:
    """The points with a plain probability on the first outcome, and the rest spread evenly."""
    others = max(point.extent(variable.shape)[0] - 1, 1)
    for mass in map(Fraction, ("1/2", "1/3", "2/3", "1/4", "3/4", "1/5", "4/5", "1/10", "9/10")):
        value = filled(*point.dims(variable), (1 - mass) / others)
        value[0, 0] = mass
        yield point.updated(variable.name, value)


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
