"""From runs to comparisons. Arms are compared seed by seed, on predictions that were fixed beforehand."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from matchproof.deep.runner.intervals import UNDEFINED, over_folds, over_rows
from matchproof.deep.runner.results import BlockResult, Comparison, Prediction, Run
from matchproof.numerics import statistics
from matchproof.numerics.statistics import TRAINING_ALARM, Interval

# What each run left, by arm and seed: a `failure`, or its `scores` by metric. A score is a list of its value and
# then, if it has them, its values with each fold left out. An accuracy or an R² may have each row's score in `rows`.
Grid = Mapping[str, Mapping[int, Mapping[str, Any]]]


def values(grid: Grid, arm: str, metric: str, kind: str = "scores") -> np.ndarray | None:
    """The scores in a row for each seed, or None if a run failed: dropping an arm's worst seeds would flatter it."""
    found = [run.get(kind, {}).get(metric) for _, run in sorted(grid[arm].items())]
    return None if any(each is None for each in found) else np.array(found, dtype=float)


def _limits(metric: str) -> tuple[float, float]:
    return (0, 1) if metric.endswith("accuracy") else (-math.inf, 1)


def mean_score(grid: Grid, arm: str, metric: str) -> Interval:
    """The arm's mean of the metric, with an uncorrected interval."""
    if (table := values(grid, arm, metric)) is None:
        return UNDEFINED
    if (rows := values(grid, arm, metric, "rows")) is None:
        return over_folds(table, TRAINING_ALARM)
    return over_rows(table[:, 0], rows.mean(0), _limits(metric), TRAINING_ALARM)


def difference(grid: Grid, prediction: Prediction, alarm: float) -> Interval | None:
    """The paired difference that the prediction is about, or None if a run failed."""
    arms, metric = (prediction.first, prediction.second), prediction.metric
    first, second = (values(grid, arm, metric) for arm in arms)
    if first is None or second is None:
        return None
    first_rows, second_rows = (values(grid, arm, metric, "rows") for arm in arms)
    with np.errstate(invalid="ignore", divide="ignore"):
        if prediction.margin is not None:
            return over_folds(first / second - 1, alarm)
        if first_rows is None or second_rows is None:
            return over_folds(first - second, alarm)
        low, high = _limits(metric)
        by_row = first_rows.mean(0) - second_rows.mean(0)
        return over_rows((first - second)[:, 0], by_row, (low - high, high - low), alarm)


def judge(predictions: Sequence[Prediction], grids: Mapping[str, Grid], doubts: Mapping[str, str]) -> list[Comparison]:
    """Each prediction's outcome, from the grid of its part. A part that is in doubt decides nothing.

    By Bonferroni's correction, all the intervals hold together with probability 1 − TRAINING_ALARM.
    """

    def judged(each: Prediction) -> Comparison:
        gap = difference(grids[each.part], each, TRAINING_ALARM / len(predictions))
        if gap is None:
            return Comparison(each, UNDEFINED, "inconclusive", "a run failed")
        if doubts.get(each.part):
            return Comparison(each, gap, "inconclusive", "uninformative")
        outcome = statistics.is_positive(gap) if each.margin is None else statistics.is_within(gap, each.margin)
        return Comparison(each, gap, outcome)

    return list(map(judged, predictions))


def result(
    name: str, protocol: str, device: str, grid: Grid, metrics: Sequence[str], predictions: Sequence[Prediction]
) -> BlockResult:
    """The result of an experiment that is one grid. A run that failed has NaN for each metric."""

    def measured(run: Mapping[str, Any]) -> dict[str, float]:
        return {metric: run["scores"][metric][0] if "scores" in run else math.nan for metric in metrics}

    runs = tuple(Run(arm, seed, measured(grid[arm][seed])) for seed in sorted(grid["plain"]) for arm in grid)
    arms = {arm: {metric: mean_score(grid, arm, metric) for metric in metrics} for arm in grid}
    return BlockResult(name, protocol, device, runs, arms, tuple(judge(predictions, {"": grid}, {})))
