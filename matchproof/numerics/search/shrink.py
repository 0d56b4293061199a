"""Makes a counterexample as small and plain as it can be while it still fails in the same way."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache, partial
from math import floor, gcd, lcm, log10
from typing import Any

import numpy as np

from matchproof.numerics.exact.draws import Palette, eye
from matchproof.numerics.exact.field import Matrix, mapped
from matchproof.numerics.exact.point import Point, Status, judge
from matchproof.numerics.exact.probabilities import PROBABILITY_TYPES, balanced, on_grid
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search.analysis import laws, proposals
from matchproof.numerics.search.assumptions import pinned, retyped
from matchproof.numerics.search.lines import movable, uniform
from matchproof.numerics.search.repair import repaired
from matchproof.theory.language.claim import Claim
from matchproof.theory.rationals import simplest
from matchproof.theory.sizes import length
from matchproof.theory.tree import SYMMETRIC_TYPES, Variable

_PLAIN = tuple(Fraction(k) for k in (0, 1, -1, 2, "1/2", -2, 3))
_DENOMINATORS = (1, 2, 3, 4, 5, 10, 20, 100, 1000)

Move = Callable[[Point], Iterator[Point]]


@lru_cache(maxsize=4096)
def _length(n: int) -> int:
    """About the bits of n, but a round number is short."""
    zeros = 0
    while n and n % 10 == 0:
        n, zeros = n // 10, zeros + 1
    return n.bit_length() + (2 + (zeros + 1) // 2 if zeros else 0)


@lru_cache(maxsize=4096)
def _formula_cost(x: Any) -> int:
    return 100 + len(str(x))


def _cost(x: Any) -> int:
    if not isinstance(x, Fraction):
        return _formula_cost(x)
    return 2 * _length(abs(x.numerator)) + 3 * (_length(x.denominator) - 1) + (x.numerator < 0)


def complexity(point: Point) -> tuple[int, int]:
    return sum(point.sizes.values()), sum(_cost(x) for value in point.values.values() for x in value.flat)


def is_plain(point: Point) -> bool:
    """Whether a reader could check the point by hand."""
    return all(_cost(x) <= 18 for value in point.values.values() for x in value.flat)


def shrink(claim: Claim, point: Point, status: Status, palette: Palette, meter: Meter, budget: int) -> Point:
    """A plainer point with the same status, by greedy moves: whole sizes and variables before single entries."""
    tried, best, end = {point.key}, complexity(point), meter.spent + budget
    typed, type_count = retyped(claim), len(claim.conditions) - len(claim.assumptions)
    held, variables = pinned(typed.assumptions), typed.variables

    def improved(trials: Iterator[Point], moved: str | None, repairs: int) -> Point | None:
        for trial in (each.normalised(variables) for each in trials):
            meter.spent += 2 + sum(value.size for value in trial.values.values()) // 4 + 40 * (not trial.is_rational)
            if meter.spent > end:
                break
            if complexity(trial) >= best or (key := trial.key) in tried:
                continue
            tried.add(key)
            found = judge(claim, trial, meter)
            is_unmet = found.status is Status.EXCLUDED and type_count <= found.met < len(claim.conditions)
            if is_unmet and (repairs := repairs - 1) >= 0:
                trial = repaired(typed, trial, palette, meter, moved, gently=True, patience=150)
                found = judge(claim, trial, meter)
            if found.status is status and complexity(trial) < best:
                return trial
        return None

    # Each move, the variable that it sets, and how many of its trials are worth a repair.
    moves: list[tuple[Move, str | None, int]] = [(partial(_smaller, claim, size), None, 8) for size in claim.sizes]
    moves += [(partial(_wholes, v), v.name, 4) for v in sorted(variables, key=lambda v: not v.sizes)]
    moves += [(partial(_together, typed), None, 0), (partial(_blanked, claim), None, 0)]
    moves += [(partial(laws.rescaled, variables), None, 0)]
    moves += [(partial(_entries, v), v.name, 6 * (v.name in held)) for v in movable(variables)]
    before = None
    while before != best:
        before = best
        for move, moved, repairs in moves:
            while better := improved(move(point), moved, repairs):
                point, best = better, complexity(better)
    return point


def _smaller(claim: Claim, size: str, point: Point) -> Iterator[Point]:
    """The points with one coordinate deleted from every variable of this size."""
    n = point.sizes[size]
    return (point.without(claim, size, k) for k in range(min(n, 8) if n > 1 else 0))


def _wholes(variable: Variable, point: Point) -> Iterator[Point]:
    value = point.values[variable.name]
    if variable.of:
        return (point.updated(variable.name, option) for option in proposals.simpler(variable, value))
    rows, columns = value.shape
    identity = eye(max(rows, columns))[:rows, :columns]
    options = [identity]
    if not movable([variable]):
        options += [np.roll(identity, k, axis=0) for k in range(1, rows)]
    elif variable.kind in PROBABILITY_TYPES:
        options += [uniform(point, variable)]
        options += [on_grid(variable.kind, value, q) for q in _DENOMINATORS] if _is_rational(value) else []
    else:
        options += [mapped(lambda _, k=k: k, value) for k in (_PLAIN if value.size == 1 else _PLAIN[:2])]
        options += [value * identity, *_rescaled(value)] if value.size > 1 and _is_rational(value) else []
    return (point.updated(variable.name, option) for option in options)


def _is_rational(value: Matrix) -> bool:
    return all(isinstance(x, Fraction) for x in value.flat) and any(value.flat)


def _clearing(entries: list[Fraction]) -> Fraction:
    """The factor that leaves integers with no common divisor."""
    return Fraction(lcm(*(x.denominator for x in entries)), gcd(*(x.numerator for x in entries)))


def _rescaled(value: Matrix) -> Iterator[Matrix]:
    yield mapped(lambda x: Fraction((x > 0) - (x < 0)), value)
    yield -value
    yield value * _clearing(list(value.flat))
    for top in (1, 2, 3, 5, 10, 30, 100):
        yield mapped(lambda x: Fraction(round(x)), value * (top / abs(value).max()))
    for parts in (1, 2, 10, 100):
        yield mapped(lambda x, parts=parts: Fraction(round(x * parts), parts), value)


def _together(claim: Claim, point: Point) -> Iterator[Point]:
    """The points with several variables scaled at once, which a homogeneous claim does not notice."""
    free = [
        v for v in movable(claim.variables) if _is_rational(point.values[v.name]) and v.kind not in PROBABILITY_TYPES
    ]
    for group in (free, [v for v in free if v.kind != "vector"], [v for v in free if v.kind == "vector"]):
        entries = [x for v in group for x in point.values[v.name].flat if x]
        for factor in (_clearing(entries), 1 / min(map(abs, entries)), 1 / max(map(abs, entries))) if entries else ():
            yield Point(point.sizes, point.values | {v.name: point.values[v.name] * factor for v in group})


def _blanked(claim: Claim, point: Point) -> Iterator[Point]:
    """The points with one coordinate zero in every variable at once, which keeps the ties among them."""
    variables = movable(claim.variables)
    for size in dict.fromkeys(size for v in variables for size in v.sizes):
        for k in range(min(length(size, point.sizes), 8)):
            values = {v.name: point.values[v.name].copy() for v in variables if size in v.sizes}
            for v in variables:
                for axis in (0, 1):
                    if v.name in values and v.shape[axis] == size != 1:
                        np.moveaxis(values[v.name], axis, 0)[k] = Fraction(0)
            yield Point(point.sizes, point.values | values)


def _entries(variable: Variable, point: Point) -> Iterator[Point]:
    value = point.values[variable.name]
    # The longest entry first: it has the most to gain.
    for i, j in sorted(np.ndindex(value.shape), key=lambda place: -_cost(value[place])):
        for plain in _simpler(value[i, j]) if variable.kind not in SYMMETRIC_TYPES or i <= j else ():
            changed = value.copy()
            changed[i, j] = plain
            if variable.kind in SYMMETRIC_TYPES:
                changed[j, i] = plain
            elif variable.kind in PROBABILITY_TYPES and _is_rational(changed):
                changed = balanced(variable.kind, changed)
            yield point.updated(variable.name, changed)


def _simpler(x: Any) -> list[Fraction]:
    """Plainer numbers to try in place of x, shortest first."""
    options = list(_PLAIN)
    if isinstance(x, Fraction) and _cost(x) > 4:
        power = Fraction(10) ** floor(log10(abs(x.numerator)) - log10(x.denominator)) * (1 if x > 0 else -1)
        options += [-x, power, power * 10, power * 1000, power / 1000, Fraction(int(x / 2)), x * 2]
        options += [(x // unit + up) * unit for unit in (power, power / 10) for up in (0, 1)]
        # A failure often begins right beside x, so each side is tried apart.
        reaches = (x * Fraction(side, 10**k) for k in (1, 2, 3, 5, 8) for side in (1, -1))
        options += [simplest(*sorted((x + reach / 20, x + reach))) for reach in reaches]
        options += [x.limit_denominator(10**k) for k in (1, 2, 3, 4, 6, 9)]
    return sorted((option for option in dict.fromkeys(options) if _cost(option) < _cost(x)), key=_cost)
