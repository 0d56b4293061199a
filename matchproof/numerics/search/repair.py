"""Builds points that meet a claim's assumptions. Filtering would almost never meet an equation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import islice

from matchproof.numerics.exact.draws import Palette, eye
from matchproof.numerics.exact.field import mapped
from matchproof.numerics.exact.point import Point, Status, outcome
from matchproof.numerics.exact.probabilities import PROBABILITY_TYPES
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search import lines
from matchproof.numerics.search.affine import degree, irrational_solutions, solutions
from matchproof.numerics.search.analysis import proposals
from matchproof.numerics.search.assumptions import conjuncts, is_equation, pinned
from matchproof.numerics.search.structures import structured
from matchproof.numerics.search.ties import confined
from matchproof.theory.language.claim import Claim
from matchproof.theory.operators import OPERATORS, hints_of
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import SYMMETRIC_TYPES, Expr, Variable

LEAPS = 6
# The work spent on one condition before it is given up, at the least sizes.
PATIENCE = 2_000


def repaired(
    claim: Claim,
    point: Point,
    palette: Palette,
    meter: Meter,
    keep: str | None = None,
    *,
    gently: bool = False,
    patience: int = PATIENCE,
) -> Point:
    """The point, moved one variable at a time to meet the conditions in order. It spares `keep`, and may stop short.

    `gently` tries first the moves that change least: a rescaling, or the nearest boundary.
    """
    # Each move keeps probabilities on the simplex, so their types need no checking.
    kept = {v.name for v in claim.variables if v.kind in PROBABILITY_TYPES}
    conditions = conjuncts(tuple(c for c in claim.conditions if kept.isdisjoint(c.free) or c in claim.assumptions))
    point = point.normalised(claim.variables)
    state = outcome(conditions, None, point, meter)
    while state.status is Status.EXCLUDED:
        end = meter.spent + patience * (100 + sum(value.size for value in point.values.values())) // 100
        better = _Repair(point, claim.variables, conditions[: state.met + 1], palette, meter, gently).found(keep, end)
        if better is None:
            break
        point, rest = better, outcome(conditions[state.met + 1 :], None, better, meter)
        state = replace(rest, met=state.met + 1 + rest.met)
    return point


@lru_cache(maxsize=4096)
def _is_curved(condition: Expr, name: str) -> bool:
    held = is_equation(condition) or any(node.op == "rank" for node in condition.walk())
    return held and degree(condition, name) > 1


@lru_cache(maxsize=4096)
def _is_transcendental(condition: Expr, name: str) -> bool:
    """Whether the variable stands under an operator that real algebra lacks, such as log or an eigenvalue."""
    operators = (OPERATORS[node.op] for node in condition.walk() if node.op in OPERATORS and name in node.free)
    return not all(operator.is_algebraic for operator in operators)


@dataclass(frozen=True)
class _Repair:
    """The search for a point that meets the last condition as well as the others, which `point` meets."""

    point: Point
    variables: tuple[Variable, ...]
    conditions: tuple[Expr, ...]
    palette: Palette
    meter: Meter
    gently: bool

    def found(self, keep: str | None, end: int) -> Point | None:
        *earlier, failing = self.conditions
        named = [v for v in self.variables if v.name in failing.free]
        # A sequence is run forward again even if one of its terms was set, and a law is mended likewise.
        candidates = [v for v in named if v.name != keep or v.kind in ("sequence", "law")] or (
            [] if self.gently else named
        )
        # Best is a variable that enters affinely and that no earlier equation holds in place.
        held = pinned(earlier)
        loose = [v for v in candidates if v.name not in held] or candidates
        best = [v for v in loose if degree(failing, v.name) == 1 or failing.written.op == "covers"] or loose
        best = [v for v in candidates if v.kind == "sequence" and failing.op == "every"] or best
        # Irrational points are slow, so they are the last resort for an equation that is nowhere affine.
        hard = is_equation(failing) and all(degree(failing, v.name) > 1 for v in loose)
        tried, share = list[Variable](), (end - self.meter.spent) // min(len(candidates) or 1, 3)
        for attempt, among in enumerate((best, best, loose, candidates, candidates) if candidates else ()):
            variable = self.palette.pick([v for v in (*among, *loose * (attempt > 0)) if v not in tried] or among)
            tried.append(variable)
            turn = min(end, self.meter.spent + share)
            affected = (failing, *(c for c in earlier if variable.name in c.free))
            moves = self._moves(variable, irrational=hard and attempt >= 3, far=attempt >= 2 or not self.gently)
            for moved in (each.normalised([variable]) for each in moves):
                # Zero meets every homogeneous equation and tells nothing, so it is the last resort.
                is_idle = attempt < 3 and variable.sizes and not any(moved.values[variable.name].flat)
                if not is_idle and outcome(affected, None, moved, self.meter).status is Status.HOLDS:
                    return moved
                if self.meter.spent > turn:
                    break
            if self.meter.spent > end:
                break
        return None

    def _moves(self, variable: Variable, *, irrational: bool, far: bool) -> Iterator[Point]:
        point, palette, name, failing = self.point, self.palette, variable.name, self.conditions[-1]
        if variable.of:
            yield from proposals.moves(point, variable, self.conditions, palette, self.meter)
            return
        value = point.values[name]
        can_move = bool(lines.movable([variable])) and point.is_rational
        is_one = failing.op == "==" and failing.args[0].shape == SCALAR
        # One factor seldom mends an equation in many entries.
        if can_move and self.gently and (is_one or not is_equation(failing)):
            yield from self._along(lines.radial_line(point, variable), 3)
        if can_move and variable.kind in PROBABILITY_TYPES and not is_equation(failing):
            # Most conditions on probabilities keep them off the boundary.
            inward = lines.radial_line(point, variable)
            yield from (inward.at(-Fraction(1, k)) for k in (palette.pick((2, 3, 10, 1000)), 2))
        # With irrational values, the moves below can use up all the work.
        is_early = far and can_move and _is_transcendental(failing, name) and palette.choose(3) == 2
        yield from self._approaches(variable) if is_early else ()
        curved = [c for c in self.conditions if variable.sizes and variable.kind != "index" and _is_curved(c, name)]
        # A line or a linear solve hardly ever stays on a curved set of many equations.
        is_rigid = value.size > 4 and any(c.written.op == "==" and 1 not in c.args[0].dims for c in curved)
        for solution in (
            solutions(point, variable, self.conditions, palette, self.meter)
            if can_move and not (is_rigid and far)
            else ()
        ):
            yield point.updated(name, solution)
        if is_equation(failing) and lines.movable([variable]):
            yield from (point.updated(name, x) for x in irrational_solutions(point, variable, failing, self.meter))
        if curved:
            if far and can_move:
                named = [v for v in self.variables if v.name in failing.free]
                yield from islice(confined(point, variable, named, palette, self.meter), 4)
            yield from self._leaps(variable, by_lines=can_move and is_one and _is_curved(failing, name), far=far)
        if can_move and not is_rigid:
            yield from self._steps(variable, irrational)
        if far:
            self.meter.spent += value.size
            yield point.updated(name, palette.draw(variable.kind, *value.shape))
        yield from self._approaches(variable) if far and can_move and not is_early else ()

    def _approaches(self, variable: Variable) -> Iterator[Point]:
        """The variable close to another in the condition, then equal to it, and at last zero or uniform."""
        failing, value = self.conditions[-1], self.point.values[variable.name]
        others = (v for v in self.variables if v != variable and v.shape == variable.shape and v.name in failing.free)
        for other in (v for v in others if not v.of) if variable.sizes else ():
            line = lines.Line(self.point, variable.name, self.point.values[other.name] - value)
            yield from map(line.at, (1,) if is_equation(failing) else (Fraction(9, 10), Fraction(999, 1000), 1))
        yield from [lines.radial_line(self.point, variable).at(-1)] * bool(variable.sizes)

    def _along(self, line: lines.Line, count: int) -> Iterator[Point]:
        return map(line.at, lines.stops(line, self.conditions[-1:], self.meter)[:count])

    def _leaps(self, variable: Variable, *, by_lines: bool, far: bool) -> Iterator[Point]:
        """Points far away: one line seldom meets a curved set at a rational point, and a rank changes only by jumps."""
        name, value = variable.name, self.point.values[variable.name]
        for attempt in range(LEAPS if by_lines or far else 0):
            if by_lines and attempt % 2 == 0 and (axes := lines.coordinates(variable, *value.shape)):
                # An equation of high degree may be affine in one entry, as a determinant is.
                yield from self._along(lines.line_along(self.point, variable, self.palette.pick(axes)), 1)
            self.meter.spent += 4 + value.size * len(value) // 2
            leap = self.point.updated(name, structured(self.palette, variable.kind, *value.shape))
            yield from self._chords(leap, name, rescale=attempt < 3) if by_lines else ()
            yield from [leap] * far

    def _chords(self, leap: Point, name: str, *, rescale: bool) -> Iterator[Point]:
        """Rational points of a quadric near the old value, where lines from one such point meet it again."""
        for base in (leap, *(self._along(lines.Line(leap, name, leap.values[name]), 2) if rescale else ())):
            if outcome(self.conditions[-1:], None, base, self.meter).status is Status.HOLDS:
                chord = lines.Line(self.point, name, base.values[name] - self.point.values[name])
                yield from (end for end in self._along(chord, 2) if end.key != base.key)
                return

    def _spectral_steps(self, variable: Variable) -> Iterator[Point]:
        """The points with a matrix scaled or, if it is symmetric, shifted. Both keep a rational spectrum so."""
        shifts = [eye(self.point.dims(variable)[0])] * (variable.kind in SYMMETRIC_TYPES)
        for line in (
            lines.radial_line(self.point, variable),
            *(lines.line_along(self.point, variable, s) for s in shifts),
        ):
            yield from self._along(line, 3)

    def _steps(self, variable: Variable, irrational: bool) -> Iterator[Point]:
        point, palette, name, failing = self.point, self.palette, variable.name, self.conditions[-1]
        if variable.kind in ("vector", "real") and failing.written.op != "==":
            yield point.updated(name, abs(point.values[name]))
            yield point.updated(name, mapped(lambda x: abs(x) or Fraction(1 + palette.choose(3)), point.values[name]))
        if variable.axes == 2 and any(hints_of(node.op).reads_spectrum for node in failing.walk()):
            yield from self._spectral_steps(variable)
        line = lines.random_line(point, variable, palette)
        # A number often has bounds on both sides, and must land between them.
        bounds = [c for c in self.conditions if name in c.free] if not variable.sizes else [failing]
        steps = lines.stops(line, bounds, self.meter, irrational=irrational)
        start = palette.choose(len(steps)) if steps else 0
        yield from map(line.at, steps[start:] + steps[:start])
