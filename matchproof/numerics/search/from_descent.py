"""Exact points worth judging, from one descent in floats."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from math import log

import numpy as np

from matchproof.numerics.descent.attempt import attempt
from matchproof.numerics.descent.evaluator import Clock, as_float
from matchproof.numerics.descent.problem import Problem
from matchproof.numerics.exact.draws import Palette
from matchproof.numerics.exact.field import Undecided, mapped
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.probabilities import PROBABILITY_TYPES
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search import rounding
from matchproof.numerics.search.assumptions import pinned
from matchproof.theory.language.claim import Claim
from matchproof.theory.operators import hints_of
from matchproof.theory.operators.stacks import Stack

MAX_DIMENSION = 160
# Coarse roundings come first, since they give the plainest numbers.
TOLERANCES = (0.25, 0.1, 0.03, 5e-3, 5e-4, 1e-5, 1e-8, 1e-12)
# One descent may take this much work, and a share of all that went before.
LEAST_WORK = 4_000


@dataclass(frozen=True)
class Descent:
    """Where a descent ended, and whether the statement seems to fail there with room to spare."""

    problem: Problem
    values: dict[str, Stack]
    is_promising: bool


def descended(
    claim: Claim,
    sizes: dict[str, int],
    palette: Palette,
    meter: Meter,
    *,
    any_point: bool = False,
    origin: Point | None = None,
    alike: bool = False,
) -> Descent | None:
    """The end of one descent, if it is worth rounding. With `alike`, all coordinates but two move together."""
    rng = np.random.default_rng(palette.choose(2**32))
    magnitudes = [log(abs(c.numerator)) - log(c.denominator) for c in palette.landmarks if c] + [-5, 5]
    clock, found = Clock(LEAST_WORK + meter.spent // 5 * (not alike)), None
    with np.errstate(all="ignore"), suppress(Undecided):
        problem = Problem(claim, sizes, rng, magnitudes, clock, alike=alike)
        if origin and origin.is_rational:
            problem.centre_on({name: mapped(as_float, value).astype(float) for name, value in origin.values.items()})
        if 0 < problem.dimension <= MAX_DIMENSION:
            x, promising = attempt(problem, rng, any_point=any_point)
            found = None if x is None else Descent(problem, problem.value_at(x), promising)
    meter.spent += clock.work
    return found if found and all(map(_is_moderate, found.values.values())) else None


def suggestions(
    claim: Claim, sizes: dict[str, int], palette: Palette, meter: Meter, *, any_point: bool, origin: Point | None
) -> Iterator[Point]:
    """Roundings of a point where the claim seems false. With `any_point`, an admissible one will do instead."""
    names, claim = [v.name for v in claim.variables], opened(claim)
    if (end := descended(claim, sizes, palette, meter, any_point=any_point, origin=origin)) is None:
        return
    for tolerance in TOLERANCES if end.is_promising or any_point else TOLERANCES[:6]:
        for point in _roundings(
            claim, sizes, end.values, tolerance, end.problem.is_thin or not end.is_promising, meter
        ):
            if _survives(end.problem, point, any_point, meter):
                yield Point(sizes, {name: point.values[name] for name in names})


def _is_moderate(value: Stack) -> bool:
    return bool(np.all((np.abs(value) < 1e100) & ((np.abs(value) > 1e-100) | (value == 0))))


def opened(claim: Claim) -> Claim:
    """The claim with `forall(v, p)` stated as p, which fails at the same points, so that descent can move v."""
    while claim.show.op == "forall" and claim.show.value in set(claim.declared) - set(claim.variables):
        claim = replace(claim, show=claim.show.args[0])
    return claim


def _survives(problem: Problem, point: Point, any_point: bool, meter: Meter) -> bool:
    """Whether a rounding still looks right in floats. An equation that it breaks may yet be repaired."""
    before = problem.clock.work
    with np.errstate(all="ignore"):
        found = problem.read_at({name: value.astype(float) for name, value in point.values.items()})
    meter.spent += 5 + problem.clock.work - before
    broken = np.abs(found.residuals).max(initial=0) > (0.1 if problem.is_thin else 1e-6)
    return not broken and (any_point or found.margin[0] <= 1e-12)


def _roundings(
    claim: Claim, sizes: dict[str, int], values: dict[str, Stack], tolerance: float, tight: bool, meter: Meter
) -> Iterator[Point]:
    """Exact points near floats. Rounding eigenvectors brings large denominators, so it needs something `tight`."""
    entries = sum(value.size * (2 + len(value)) for value in values.values())
    for graded in (False, True):
        meter.spent += 10 * len(values) + entries // 2
        exact = {v.name: rounding.entrywise(v, values[v.name], tolerance, graded=graded) for v in claim.variables}
        yield Point(sizes, exact)
    held = pinned((*claim.conditions, claim.show)).union(*(c.free for c in claim.assumptions))
    held = held.union(*(node.free for node in claim.nodes if hints_of(node.op).reads_spectrum))
    free = [v.name for v in claim.variables if v.kind not in ("index", *PROBABILITY_TYPES)]
    names = [name for name in free if name in held and values[name].size > 1]
    if tight and names:
        meter.spent += 30 * len(names) + 2 * entries
        together = rounding.spectrally([values[name] for name in names], tolerance)
        yield Point(sizes, exact | dict(zip(names, together, strict=True)))
