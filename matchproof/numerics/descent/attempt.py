"""One attempt on a claim: start, meet the demands, lower the margin, and make sure of the result."""

import numpy as np

from matchproof.numerics.descent import optimiser
from matchproof.numerics.descent.optimiser import ALONG, EXACTING, FROM_AFAR, INSIDE, SHALLOW, Stages
from matchproof.numerics.descent.problem import Problem
from matchproof.theory.operators.stacks import Stack

# The room first asked of inequalities, and that which will do for a thin region.
AMPLE, SCANT = 0.02, 1e-7
# A margin below CLOSE is worth another try. One within TIED of zero may be zero.
CLOSE, TIED = 0.7, 1e-5


def attempt(problem: Problem, rng: np.random.Generator, *, any_point: bool) -> tuple[Stack | None, bool]:
    """A point that meets the demands, and whether the statement seems to fail there with room to spare."""
    x = optimiser.start(problem, rng)
    if problem.aim is None or any_point:
        return _inside(problem, x, optimiser.MET), problem.aim is None and problem.reads_statement
    ways = [ALONG, *[FROM_AFAR, INSIDE] * problem.has_inequalities, *[EXACTING] * problem.has_equations]
    stages = ways[rng.integers(len(ways))]
    if (first := x if stages is FROM_AFAR else _inside(problem, x, 1e-4)) is None:
        return None, False
    x, margin = _lowest(problem, first, stages, rng)
    rooms = (-margin / 10, -margin / 300, 0) if problem.has_inequalities else (0,)
    for room in rooms if margin < -SHALLOW else ():
        y = optimiser.projected(problem, x, room)
        if y is not None and optimiser.margin_at(problem, y) < -SHALLOW:
            return y, True
    if stages is not FROM_AFAR and optimiser.margin_at(problem, first) < -1e-4:
        return optimiser.projected(problem, first, 1e-3), True
    # A strict inequality can fail just where it is tight, and such places tend to have simple numbers.
    is_tied = problem.aim.is_closed and abs(problem.read_at(problem.value_at(x)).margin[0]) < TIED
    return (optimiser.projected(problem, x, 0) if is_tied else None), False


def _inside(problem: Problem, x: Stack, accuracy: float) -> Stack | None:
    found = optimiser.projected(problem, x, AMPLE, accuracy)
    return optimiser.projected(problem, x, SCANT, accuracy) if found is None and problem.has_inequalities else found


def _lowest(problem: Problem, x: Stack, stages: Stages, rng: np.random.Generator) -> tuple[Stack, float]:
    x = optimiser.lowered(problem, x, stages)
    margin, before = optimiser.margin_at(problem, x), np.inf
    # A descent that stalls close to failure is often only caught on a kink, so it is shaken and sent on.
    while 1e-3 < margin < min(0.8 * before, CLOSE) and not problem.clock.is_late:
        x = optimiser.lowered(problem, x + 0.03 * rng.standard_normal(len(x)), ALONG if stages is FROM_AFAR else stages)
        margin, before = optimiser.margin_at(problem, x), margin
    return x, margin
