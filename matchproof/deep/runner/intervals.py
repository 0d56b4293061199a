"""Intervals for a mean score, which allow for the seeds and for the draw of the test rows.

All seeds are scored on the same rows, so they can agree on a gap that other rows would not show.
"""

import math

import numpy as np

from matchproof.numerics import statistics
from matchproof.numerics.statistics import Interval

UNDEFINED = Interval(math.nan, math.nan, math.nan)
# Where a score has no limit, an unseen row is taken to lie this many times as far out as the farthest that was seen.
UNSEEN = 2


def over_folds(table: np.ndarray, alarm: float) -> Interval:
    """The interval from a row for each seed: its score, and then any scores with a fold of the test rows left out.

    That suits any score, and test rows whose neighbours depend on them.
    """
    if not np.isfinite(table).all():
        return UNDEFINED
    by_seed, count = table[:, 0], table.shape[1] - 1
    if count < 2:
        return statistics.interval(by_seed, alarm)
    whole, *without = table.mean(0)
    # Tukey's pseudo-values, whose variance over their number is the jackknife's.
    by_fold = count * whole - (count - 1) * np.array(without)
    parts = np.array([gaps.var(ddof=1) / len(gaps) for gaps in (by_seed, by_fold)])
    if not parts.sum() > 0:
        return statistics.interval(by_seed, alarm)
    # Welch and Satterthwaite's degrees of freedom. Noise that is one seed's on one row counts twice, which is safe.
    freedom = 1 / (np.square(parts / parts.sum()) / [len(by_seed) - 1, count - 1]).sum()
    return statistics.around(float(by_seed.mean()), float(np.sqrt(parts.sum())), int(freedom + 1e-9) + 1, alarm)


def over_rows(by_seed: np.ndarray, by_row: np.ndarray, limits: tuple[float, float], alarm: float) -> Interval:
    """The interval of a score that is a mean over independent rows, which holds when they are few or all alike.

    Rows that all agree say little about a rare row that does not. So it allows for one as bad as the `limits` permit.
    """
    seeds = statistics.interval(by_seed, alarm)
    if not np.isfinite(mean := seeds.mean):
        return seeds
    if np.isfinite(limits).all():
        rows, stretch = statistics.bounded(by_row, *limits, alarm), 1.0
    else:
        # With no limit the spread itself is in doubt, by the ratio of Student's quantile to the normal one.
        reach = UNSEEN * np.abs(by_row - mean).max()
        few, many = (statistics.around(0, 1, count, alarm).high for count in (len(by_row), 10**9))
        rows, stretch = statistics.bounded(by_row, mean - reach, mean + reach, alarm), few / many
    # The two half-widths add in squares. Welch's single quantile misses too often with five seeds.
    below, above = (float(np.hypot(stretch * (end - rows.mean), seeds.high - mean)) for end in (rows.low, rows.high))
    return Interval(mean, max(mean - below, float(limits[0])), min(mean + above, float(limits[1])))
