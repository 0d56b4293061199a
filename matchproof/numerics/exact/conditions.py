"""Whether a function is convex, smooth, Lipschitz or differentiable, and whether a vector is a subgradient of it.

A condition is true by bounds on the whole space or, on a line, by all its pieces. It is false by points that show it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, product

from flint import fmpq

from matchproof.numerics.exact import convexity, profiles
from matchproof.numerics.exact.bounds import Bounds
from matchproof.numerics.exact.composition import Composition
from matchproof.numerics.exact.family import Maximum
from matchproof.numerics.exact.field import Matrix, NeedsSymbols, Number, Undecided, Undefined, Unsettled, mapped
from matchproof.numerics.exact.polyhedra import negative_direction
from matchproof.numerics.exact.profiles import Profile
from matchproof.numerics.exact.scope import Scope
from matchproof.theory.rationals import to_flint
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import PROPERTIES, Expr, use

MAX_DIRECTIONS = 5
# Along a line that is not swept: the centres of the chords. And the half lengths that are tried, longest first.
_CENTRES = tuple(fmpq(k, 2) for k in (0, 2, -2, 1, -1, 6, -6, 40, -40))
# At last these distances are tried, and those beside the numbers in the body.
_FAR = (fmpq(1, 10), fmpq(3, 2), *map(fmpq, (2, 5, 10, 50, 200)))
_STEPS = tuple(fmpq(1, k) for k in (1, 100, 2, 10, 10**4, 10**12))

# One point; the ends of a chord; or its ends with its midpoint between them.
Points = Sequence[Matrix]
POINT_NAMES = {1: ("shown at",), 2: ("one end", "other end"), 3: ("one end", "their midpoint", "other end")}


class Condition:
    """A condition on a function, in a scope. Raises Undefined if its constant is negative."""

    def __init__(self, at: Scope, node: Expr) -> None:
        self.at, self.op, self.x, self.body = at, node.op, node.value, node.args[0]
        self._node, self._given = node, [at.value(arg) for arg in node.args[1:]]
        self.constant = self._given[0][0, 0] if len(self._given) == 1 else at.number(0)
        if at.sign(self.constant) < 0:
            raise Undefined(f"the constant of '{node.written.op}' is negative")
        self._dims = at.dims(self.x.shape)
        self._doubt: Undecided = Unsettled(f"'{node.written.op}' could not be settled")

    def _value(self, point: Matrix) -> Matrix:
        return self.at.binding({self.x.name: point}).value(self.body)

    def _note(self, doubt: Undecided) -> None:
        self._doubt = doubt if isinstance(doubt, NeedsSymbols) else self._doubt

    @cached_property
    def _bounds(self) -> Bounds | None:
        reading = Composition(self.at, self.x)
        try:
            return reading.of(reading.scope, self.body)
        except Undecided as doubt:
            self._note(doubt)
            return None

    @cached_property
    def _whole_line(self) -> Profile | None:
        one = self.at.unit(1, 0)
        return self._profile(one * 0, one) if self._dims == SCALAR else None

    def holds(self) -> bool:
        try:
            if self._bounds and (found := self._by_bounds(self._bounds)) is not None:
                return found
        except Undecided as doubt:
            self._note(doubt)
        if self.op == "subgradient":
            if self.at.holds(self._above_tangent()):
                return True
        elif self._whole_line and not self._faults(self._whole_line):
            return True
        elif self.witness() is None:
            raise self._doubt
        # A partial function is undefined, and not false.
        if not (self._bounds or self._whole_line):
            for origin, direction in self._lines():
                for step in _CENTRES:
                    self._value(origin + direction * step)
            raise self._doubt
        return False

    def _margins(self, bounds: Bounds) -> list[Matrix | None]:
        """Matrices that are all positive semidefinite only if a condition on the curvature holds."""
        level = self.at.scaled(self.at.identity(self._dims[0] * self._dims[1]), self.constant)
        if self.op == "convex":
            return [None if bounds.lower is None else bounds.lower - level]
        return [None if a is None else level - a * side for a, side in ((bounds.upper, 1), (bounds.lower, -1))]

    def _by_bounds(self, bounds: Bounds) -> bool | None:
        at = self.at
        match self.op:
            case "differentiable":
                return bounds.is_differentiable or None
            case "lipschitz":
                return (bounds.lipschitz is not None and at.sign(self.constant - bounds.lipschitz) >= 0) or None
            case "subgradient":
                slope, point = self._given
                with suppress(Undefined):
                    if bounds.is_convex(at):
                        corners = convexity.slopes(at, self.body, self.x, point)
                        return convexity.is_in_hull(at, slope.reshape(-1, 1), corners)
                return None
        return all(margin is not None and at.is_positive(margin) for margin in self._margins(bounds)) or None

    def _above_tangent(self) -> Expr:
        x, (_, slope, point) = use(self.x), self._node.args
        rows, columns = x.dims
        rise = Expr("@", (Expr("T", (slope,), (columns, rows)), Expr("-", (x, point), x.shape)), (columns, columns))
        height = Expr("literal", shape=SCALAR, value=self._value(self._given[1]))
        tangent = Expr("+", (height, Expr("trace", (rise,), SCALAR)), SCALAR)
        return Expr("forall", (Expr(">=", (self.body, tangent)),), None, self.x)

    def is_broken_at(self, points: Points) -> bool:
        """Whether these points show that the condition is false."""
        at, c = self.at, self.constant
        if len(points) != {"convex": 3, "smooth": 3, "lipschitz": 2}.get(self.op, 1):
            return False
        values, length = [*map(self._value, points)], _square(points[1 % len(points)] - points[0])
        match self.op:
            case "differentiable":
                try:
                    convexity.gradient(at, self.body, self.x, points[0])
                except Undefined:
                    return True
                return False
            case "subgradient":
                slope, point = self._given
                return at.sign((values[0] - self._value(point))[0, 0] - (slope * (points[0] - point)).sum()) < 0
            case "lipschitz":
                return at.sign(_square(values[1] - values[0]) - c * c * length) > 0
        if not at.is_zero(points[0] + points[2] - points[1] * 2):
            return False
        # A second difference lies between the least and the largest curvature, times the squared step.
        bend = values[0] + values[2] - values[1] * 2
        return at.sign(c * length - bend[0, 0] if self.op == "convex" else _square(bend) - c * c * length * length) > 0

    def witness(self) -> Points | None:
        """Points that show the condition to be false, if some are found."""
        for centre, step in self._chords():
            for points in self._around(centre, step):
                try:
                    if self.is_broken_at(points):
                        return points
                except Undecided as doubt:
                    self._note(doubt)
        return None

    def _chords(self) -> Iterator[tuple[Matrix, Matrix]]:
        """Centres and half lengths to try. Nothing rests on the choice."""
        unswept = []
        for origin, direction in self._lines():
            swept = self._whole_line if self._dims == SCALAR else self._profile(origin, direction)
            if self.op == "subgradient":
                origin, swept = self._given[1], None
            for centre in self._faults(swept) if swept else _CENTRES:
                for step in _STEPS if swept or (self.op == "subgradient" and centre == 0) else _STEPS[:2]:
                    yield origin + direction * centre, direction * step
            unswept += [] if swept else [(origin, direction)]
        numbers = sorted({to_flint(node.value) for node in self.body.walk() if node.op == "number" and node.value > 3})
        for origin, direction in unswept[:2]:
            for distance in (*_FAR, *(number + k for number in numbers[:3] for k in (-1, 1))):
                for side, step in product((1, -1), (1, distance / 4)):
                    yield origin + direction * (distance * side), direction * step

    def _around(self, centre: Matrix, step: Matrix) -> list[Points]:
        match self.op:
            case "differentiable":
                return [[centre]]
            case "subgradient":
                return [[centre + step], [centre - step]]
            case "lipschitz":
                return [[centre, centre + step], [centre - step, centre]]
        return [[centre - step, centre, centre + step]]

    def _profile(self, origin: Matrix, direction: Matrix) -> Profile | None:
        c, length = self.constant, _square(direction)

        def margin(value: Matrix) -> Number:
            slope = profiles.slope(value)
            if self.op == "lipschitz":
                return c * c * length - _square(slope)
            bend = profiles.slope(slope)
            return bend[0, 0] - c * length if self.op == "convex" else c * c * length * length - _square(bend)

        def line(step: Number) -> Matrix:
            return origin + self.at.scaled(direction, step)

        with suppress(Undecided):
            return profiles.profile(self.at, self.body, self.x.name, line, margin if len(self._given) == 1 else None)
        return None

    def _faults(self, swept: Profile) -> list[fmpq]:
        """Steps at or very near which the condition fails along the line. With none, it holds on all of it."""
        banned = {"convex": (-1,), "lipschitz": ()}.get(self.op, (-1, 1))
        joints = (j for j in swept.joints if not j.is_continuous or any(kink in banned for kink in j.kinks))
        return [*swept.faults, *(joint.place.ends[0] for joint in joints)]

    def _lines(self) -> Iterator[tuple[Matrix, Matrix]]:
        """Origins and directions to look along. Nothing rests on the choice."""
        at, n = self.at, self._dims[0] * self._dims[1]
        uneven = sum((at.unit(n, k) * (k + 1) for k in range(1, n)), at.unit(n, 0))
        directions = [at.unit(1, 0)] if n == 1 else [*islice(self._directions(n), MAX_DIRECTIONS), uneven]
        for origin in (uneven * 0, uneven)[:n]:
            yield from ((origin.reshape(self._dims), direction.reshape(self._dims)) for direction in directions)

    def _directions(self, n: int) -> Iterator[Matrix]:
        at, forms, vectors = self.at, list[Matrix | None](), list[Matrix]()
        if self._bounds and self.op in ("convex", "smooth"):
            forms += self._margins(self._bounds)
        level = at.scaled(at.identity(n), self.constant * self.constant)
        for f in (at.values[node.args[0].value.name] for node in self.body.walk() if node.op == "apply"):
            if f.dims[0] == n:
                slopes = [mapped(at.number, slope) for slope in f.steepest() if self.op == "lipschitz"]
                forms += [level - slope @ slope.T for slope in slopes if isinstance(self.constant, fmpq)]
                across = [p.slope - f.pieces[0].slope for p in f.pieces] if isinstance(f, Maximum) else []
                vectors += [mapped(at.number, v) for v in across or [ridge.form for ridge in f.ridges] if v.any()]
        for form in forms:
            is_rational = form is not None and all(isinstance(x, fmpq) for x in form.flat)
            if form is not None and is_rational and (direction := negative_direction(form)) is not None:
                yield direction
        yield from vectors
        yield from (at.unit(n, 0), at.unit(n, 0) - at.unit(n, 1), at.unit(n, 0) * 0 + at.number(1))
        yield from (at.unit(n, k) for k in range(1, n))


def _square(a: Matrix) -> Number:
    return (a * a).sum()


def failing(at: Scope, show: Expr) -> Expr | None:
    """The condition on a function that makes a false statement so, if it is one or a conjunction."""
    if show.op == "and":
        return next((failing(at, arg) for arg in show.args if not at.holds(arg)), None)
    return show if show.op in PROPERTIES else None
