"""Where a comparison changes its answer along a line, by floats: for eigenvalues, roots, exp and log."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from matchproof.numerics.descent.evaluator import Clock, Floats, as_float, is_evaluable
from matchproof.numerics.exact.field import Matrix, Undecided, mapped
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.scope import Meter
from matchproof.theory.operators.stacks import ROUNDING, Stack, least_eigenvalue
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import CONNECTIVES, Expr

MAX_CROSSINGS, PARTS = 3, 33


def crossings(
    origin: Point, name: str, direction: Matrix, steps: Stack, conditions: Sequence[Expr], meter: Meter
) -> list[float]:
    """Estimates of the first few places among the steps where a gap changes its sign, or ceases to be defined."""
    clock, found = Clock(0), []
    evaluable = [condition for condition in conditions if is_evaluable(condition, limits=False)]

    def stack(value: Matrix) -> Stack:
        return mapped(as_float, value).astype(float)[None]

    def gaps(at_steps: Stack) -> Stack:
        """A row for each comparison, and a column for each step."""
        values = {other: stack(value) for other, value in origin.values.items() if isinstance(value, np.ndarray)}
        values[name] = values[name] + at_steps[:, None, None] * stack(direction)
        at = Floats(origin.sizes, {}, clock).binding(values)
        parts = (gap for condition in evaluable for gap in _gaps(at, condition))
        moving = [gap.reshape(-1, len(at_steps)) for gap in parts if gap.shape[-3:-2] == at_steps.shape]
        return np.vstack([np.zeros((0, len(at_steps))), *moving])

    with np.errstate(all="ignore"), suppress(Undecided):
        brackets = {ends: k for k, row in enumerate(gaps(steps) if evaluable else ()) for ends in _brackets(steps, row)}
        for ends in sorted(brackets, key=lambda ends: min(map(abs, ends)))[:MAX_CROSSINGS]:
            found.append(_refined(ends, lambda at_steps, k=brackets[ends]: gaps(at_steps)[k]))  # type: ignore[misc]
    meter.spent += 15 * (1 + len(found)) + clock.work
    return found


def _gaps(at: Floats, condition: Expr) -> Iterator[Stack]:
    """Numbers on whose signs the condition depends. One that is within rounding of 0 is 0."""
    args = condition.args
    if condition.op in (*CONNECTIVES, "forall", "exists"):
        for arg in args:
            yield from _gaps(at if condition.op in CONNECTIVES else at.over(condition.value), arg)
    elif len(args) == 1 or args[0].shape == SCALAR:
        gap = least_eigenvalue(at.value(args[0])) if len(args) == 1 else at.value(args[0]) - at.value(args[1])
        yield np.where(np.abs(gap) <= ROUNDING * sum(map(at.magnitude, args)), 0, gap)


def _brackets(steps: Stack, gaps: Stack) -> list[tuple[float, float]]:
    """The pairs of steps with unlike signs, and only zeros between them. NaN is a sign of its own."""
    kept, signs = steps[gaps != 0], np.nan_to_num(np.sign(gaps[gaps != 0]))
    return [(float(kept[k]), float(kept[k + 1])) for k in np.flatnonzero(np.diff(signs))]


def _refined(ends: tuple[float, float], gap: Callable[[Stack], Stack]) -> float:
    """The root by one subdivision and one secant, which is right to rounding where the gap is affine."""
    steps = np.linspace(*ends, PARTS)
    values = gap(steps)
    low, high = next(iter(_brackets(steps, values)), ends)
    before, after = values[np.searchsorted(steps, (low, high))]
    share = before / (before - after)
    return float(low + (high - low) * (share if 0 < share < 1 else 0.5))
