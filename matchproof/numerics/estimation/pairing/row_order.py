"""Evidence that row i of one table is not the same sample as row i of another.

The tests compare steps from one row to the next. Those lose a constant offset, and also whatever neighbouring rows
have in common, such as the class by which both tables were sorted.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from matchproof.numerics.arrays import Floats, or_one, stride
from matchproof.numerics.estimation.summaries.ranks import ranks
from matchproof.numerics.estimation.summaries.spectrum import principal_axes

# The most steps that the test of independence reads, and the most columns that the search for a stretch reads.
STEPS, COLUMNS = 400, 192
# In standard errors: a score that shows dependence, and how far above zero the score of true pairs must be expected.
DEPENDENT, EXPECTED = 3.5, 6.0
# Neighbouring steps share a row, which widens a sum of their products by this factor.
OVERLAP = math.sqrt(1.5)
# The log likelihood ratio that a stretch must reach, beyond the log of the number of places where it could be.
STRETCH = 14
# By how many rows the tables may be out of step.
LAGS = (1, -1, 2, -2, 3, -3)


@dataclass(frozen=True)
class Slip:
    """A stretch of the second table, from row `start` to row `stop`, whose row i is row i + `lag` of the first."""

    start: int
    stop: int
    lag: int


def plainly_alike(x: Floats, y: Floats) -> bool:
    """Whether every column and every short run of rows of y follows x, with steps of a like size. It is quick."""
    a, b = np.diff(x, axis=0), np.diff(y, axis=0)
    ours, theirs = np.einsum("ij,ij->j", a, a), np.einsum("ij,ij->j", b, b)
    # A column that hardly moves in x, as at the edge of a picture, shows nothing.
    telling = (a != 0).sum(axis=0) > len(a) / 2
    if (
        not telling.any()
        or (np.einsum("ij,ij->j", a, b) < 0.15 * np.maximum(ours, np.sqrt(ours) * np.sqrt(theirs)))[telling].any()
    ):
        return False
    scales = or_one(np.sqrt(ours + theirs))
    cosines = _row_dots(_unit_rows(a / scales), _unit_rows(b / scales))
    return bool(np.convolve(cosines, np.ones(4) / 4, "valid").min() > max(cosines.mean() / 2, 0.1))


def independent(x: Floats, y: Floats) -> bool:
    """Whether x + noise would plainly resemble x at the spread that y has, and yet y follows x in no way tried.

    Noise that drowns x leaves no evidence either way, and gives False.
    """
    varying = (np.ptp(x, axis=0) > 0) & (np.ptp(y, axis=0) > 0)
    x, y = x[:, varying], y[:, varying]
    moved = np.flatnonzero((x[1:] != x[:-1]).any(axis=1) & (y[1:] != y[:-1]).any(axis=1))
    if len(moved) < 7:
        return False
    # Runs of 20 steps, spread over the whole table.
    at = moved[np.arange(len(moved)) // 20 % stride(len(moved), STEPS) == 0]
    if any(_dependent(a, b) for a, b in _step_forms(x, y, at)) or _keeps_entries(x, y, at):
        return False
    a, b = _whitened(x[at + 1] - x[at], y[at + 1] - y[at])
    a, b = _clipped_rows(a), _clipped_rows(b)
    if _dependent(a, b):
        return False
    ours, theirs, seen = _row_dots(a, a), _row_dots(b, b), _row_dots(a, b)
    expected = min(ours.sum(), theirs.sum())
    error = OVERLAP * math.sqrt(ours @ theirs) * _chance_cosine(_unit_rows(a), _unit_rows(b))
    return bool(expected > EXPECTED * error and seen.sum() < expected / 4 and not _track_one_signal(x, y))


def odd_stretches(x: Floats, y: Floats) -> tuple[Slip | None, slice | None]:
    """A stretch of y that matches x far better a few rows away, and one that has lost a likeness that the rest has."""
    varying = (np.ptp(x, axis=0) > 0) & (np.ptp(y, axis=0) > 0)
    if len(x) < 8 or not varying.any():
        return None, None
    chosen = np.flatnonzero(varying)[:: stride(varying.sum(), COLUMNS)]
    x, y = _whitened(*(side - side.mean(axis=0) for side in (x[:, chosen], y[:, chosen])))
    a, b = np.diff(x, axis=0), np.diff(y, axis=0)
    some = slice(None, None, stride(len(a), STEPS))
    chance = _chance_cosine(_unit_rows(a[some]), _unit_rows(b[some]))
    slip, best = None, STRETCH + math.log(len(x))
    levels, steps = _advantages(x, y), _advantages(a, b)
    for lag in LAGS:
        # A likelihood ratio for each row, limited so that no one row decides.
        gains = min(chance**-2, 30) / 2 * (np.minimum(levels[lag][1:], steps[lag]) - 0.1)
        start, stop, total = _best_run(np.clip(gains, -10, 10))
        if total > best:
            slip, best = Slip(start, stop, lag), total
    return slip, _unlike_the_rest(_row_dots(_unit_rows(a), _unit_rows(b)), chance)


def _unlike_the_rest(cosines: Floats, chance: float) -> slice | None:
    """The stretch of rows whose cosines with their partners are far below the others', or None."""
    if len(cosines) < 32:
        return None
    usual = float(np.quantile(np.convolve(cosines, np.ones(16) / 16, "valid"), 0.9))
    start, stop, total = _best_run((usual / 2 - cosines) * usual / (OVERLAP * chance) ** 2)
    rest = np.delete(cosines, slice(start, stop))
    clear = total > STRETCH + math.log(len(cosines)) and min(stop - start, len(rest)) >= 12
    # Pairs that are only faintly alike have such stretches by chance.
    clear = clear and rest.mean() * math.sqrt(stop - start) > 9 * OVERLAP * chance
    return slice(start + 1, stop) if clear and 4 * cosines[start:stop].mean() < rest.mean() else None


def _best_run(gains: Floats) -> tuple[int, int, float]:
    """The start, the stop and the sum of the run of gains whose sum is largest."""
    sums = np.concatenate([[0], np.cumsum(gains)])
    rises = sums - np.minimum.accumulate(sums)
    stop = int(rises.argmax())
    return int(sums[: stop + 1].argmin()), stop, float(rises[stop])


def _advantages(x: Floats, y: Floats) -> dict[int, Floats]:
    """For each lag and row, the log of how much nearer y[i] is to x[i + lag] than to x[i], x[i - lag] or a stranger."""
    ours, theirs = _row_dots(x, x), _row_dots(y, y)
    floor = 0.05 * float(np.median(ours[ours > 0])) if ours.any() else 1.0
    far = {lag: np.roll(ours, -lag) + theirs - 2 * _row_dots(np.roll(x, -lag, axis=0), y) + floor for lag in (0, *LAGS)}
    far = {lag: np.maximum(squares, floor) for lag, squares in far.items()}
    return {
        lag: np.log(np.minimum(np.minimum(far[0], far[-lag]), np.roll(ours, -lag) + theirs + floor) / far[lag])
        for lag in LAGS
    }


def _keeps_entries(x: Floats, y: Floats, at: NDArray[np.intp]) -> bool:
    """Whether more entries equal their partner than the next row's, as when a shift only masks some of them."""
    gained, lost = (int(((y[at] == x[at + k]) & (y[at] != x[at + 1 - k]) & (y[at] != 0)).sum()) for k in (0, 1))
    return gained > 2 * lost and gained - lost > DEPENDENT * math.sqrt(gained + lost)


def _step_forms(x: Floats, y: Floats, at: NDArray[np.intp]) -> Iterator[tuple[Floats, Floats]]:
    """Steps of both tables, in forms that one or another kind of shift leaves alike. The cheapest comes first."""
    a, b = _unit_columns(x[at + 1] - x[at]), _unit_columns(y[at + 1] - y[at])
    yield a, b
    # One column may carry all that is kept.
    agreement = np.sign(a) * np.sign(b)
    scores = np.abs(agreement.sum(axis=0)) / np.sqrt(np.maximum(np.abs(agreement).sum(axis=0), 1))
    if scores.max() > OVERLAP * (math.sqrt(2 * math.log(len(scores))) + 3):
        yield a[:, [scores.argmax()]], b[:, [scores.argmax()]]
    rows, places = np.unique([at, at + 1], return_inverse=True)
    first, second = places.reshape(2, -1)
    # Ranks outlast outliers, and sizes outlast changes of sign.
    for form in (np.asarray, np.abs, lambda side: np.abs(side - np.median(side, axis=0))):
        ours, theirs = (ranks(form(side[rows])) for side in (x, y))
        yield ours[second] - ours[first], theirs[second] - theirs[first]
    # Angles between steps outlast a rotation or a mixing of the columns.
    gaps = range(2, min(len(at) // 2 + 1, 18))
    for ours, theirs in ((a, b), (x[at + 1] - x[at], y[at + 1] - y[at])):
        ours, theirs = (
            np.stack([_row_dots(s, np.roll(s, gap, axis=0)) for gap in gaps], axis=1) for s in (ours, theirs)
        )
        yield ours, theirs


def _dependent(a: Floats, b: Floats) -> bool:
    """Whether most rows of a point along the same rows of b, or most against them."""
    a, b = _unit_rows(_centred(a)), _unit_rows(_centred(b))
    cosines, chance = _row_dots(a, b), _chance_cosine(a, b)
    # The limit keeps a few rows, such as those where a sorted class ends, from deciding.
    score = np.clip(cosines / chance, -2, 2).sum() / (OVERLAP * math.sqrt(len(a)))
    return bool(abs(score) > DEPENDENT or abs(np.median(cosines)) > 0.9 > 1.5 * chance)


def _track_one_signal(x: Floats, y: Floats) -> bool:
    """Whether both follow one slow signal, as two noisy sensors do. Sorted classes move together only in jumps."""
    x, y = _unit_columns(x - x.mean(axis=0)), _unit_columns(y - y.mean(axis=0))
    steps = np.linalg.norm(np.diff([x, y], axis=1), axis=2)
    steps -= np.median(steps, axis=1, keepdims=True)
    jumps = (steps > 8 * np.median(np.abs(steps), axis=1, keepdims=True)).any(axis=0)
    starts = np.concatenate([[0], np.flatnonzero(jumps) + 1])
    lengths = np.diff(starts, append=len(x))
    x, y = (s - np.repeat(np.add.reduceat(s, starts) / lengths[:, None], lengths, axis=0) for s in (x, y))
    return bool(np.vdot(x, y) > 0.75 * np.linalg.norm(x) * np.linalg.norm(y))


def _whitened(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Both under one linear map that evens out the columns, and damps the loud directions of b."""
    scales = or_one(np.abs(a).mean(axis=0) + np.abs(b).mean(axis=0))
    a, b = a / scales, b / scales
    some = b[:: stride(len(b), STEPS if b.shape[1] < STEPS / 2 else STEPS // 2)]
    values, axes = principal_axes(some, floor=1e-13)
    if not values.size:
        return a, b
    # Twice the median eigenvalue, or twice the lower quartile if there are rows enough to find that.
    cap = 2 * np.quantile(values, 0.25 if len(some) > 4 * len(values) else 0.5, method="lower")
    loud, damping = axes[:, values > cap], 1 - np.sqrt(cap / values[values > cap])
    return a - (a @ loud * damping) @ loud.T, b - (b @ loud * damping) @ loud.T


def _chance_cosine(a: Floats, b: Floats) -> float:
    """The root mean square of the cosine between rows that are not partners. The rows have unit length."""
    gaps = range(2, len(a) - 1, max(len(a) // 8, 1))
    return max(math.sqrt(np.mean([np.square(_row_dots(a, np.roll(b, gap, axis=0))) for gap in gaps])), 1e-6)


def _row_dots(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij,ij->i", a, b)


def _centred(a: Floats) -> Floats:
    """The rows less each column's mean, which outliers are not allowed to move."""
    limits = 3 * np.abs(a).mean(axis=0)
    return a - np.clip(a, -limits, limits).mean(axis=0)


def _unit_columns(a: Floats) -> Floats:
    return a / or_one(np.abs(a).mean(axis=0))


def _unit_rows(a: Floats) -> Floats:
    return a / or_one(np.sqrt(_row_dots(a, a)))[:, None]


def _clipped_rows(a: Floats) -> Floats:
    """The rows, each cut to at most twice the median length."""
    lengths = np.sqrt(_row_dots(a, a))
    return _unit_rows(a) * np.minimum(lengths, 2 * np.median(lengths))[:, None]
