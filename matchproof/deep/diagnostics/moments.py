"""Means of per-input measurements, gathered batch by batch, and intervals for smooth functions of them."""

import math

import numpy as np

from matchproof.numerics import statistics
from matchproof.numerics.arrays import Floats
from matchproof.numerics.statistics import Interval

ALARM = 0.05


def relative(value: float, error: float, count: int) -> Interval:
    """Student's interval for log(value), given value's standard error. Drifts are positive and skewed."""
    if count < 2 or not math.isfinite(value):
        return Interval(value, 0.0, math.inf)
    if value == 0:
        return Interval(0.0, 0.0, 0.0)
    factor = math.exp(min(statistics.around(0, error / value, count, ALARM).high, 700))
    return Interval(value, value / factor, value * factor)


class Moments:
    """The mean and scatter of rows, in memory that does not grow with their number."""

    def __init__(self) -> None:
        self.count, self.mean, self.scatter = 0, np.zeros(1), np.zeros((1, 1))

    def add(self, rows: Floats) -> None:
        # Chan's update: the two scatters, and that of the two means about the joint one.
        centred, gap, total = rows - rows.mean(axis=0), rows.mean(axis=0) - self.mean, self.count + len(rows)
        self.scatter = self.scatter + centred.T @ centred + np.outer(gap, gap) * (self.count * len(rows) / total)
        self.count, self.mean = total, self.mean + gap * (len(rows) / total)

    def _of(self, value: float, gradient: Floats) -> Interval:
        """The interval of a function of the means, from its value and its gradient, by the delta method."""
        variance = gradient @ self.scatter @ gradient / (max(self.count - 1, 1) * self.count)
        return relative(float(value), math.sqrt(max(float(variance), 0)), self.count)

    def column(self, k: int) -> Interval:
        return self._of(self.mean[k], np.eye(len(self.mean))[k])

    def ratio(self) -> Interval:
        """The mean ratio of the first half of the columns to the second half, with its interval."""
        above, below = np.split(self.mean, 2)
        if not below.all():
            return relative(math.inf if above.any() else math.nan, 0, self.count)
        return self._of((above / below).mean(), np.concatenate([1 / below, -above / below / below]) / len(above))
