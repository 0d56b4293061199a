"""From runs to outcomes: paired intervals for predictions that were fixed beforehand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from matchproof.numerics import statistics
from matchproof.numerics.statistics import TRAINING_ALARM, Interval

METRICS = {
    "clean_accuracy": "clean accuracy",
    "shifted_accuracy": "shifted accuracy",
    "clean_r2": "clean R²",
    "shifted_r2": "shifted R²",
    "tdi": "TDI/σ²",
    "dn_ds": "D_N/D_S",
}
# By arm and metric, each test row's mean score over the seeds.
RowScores = Mapping[tuple[str, str], np.ndarray]
# Where a score has no limit, an unseen row is taken to lie this many times as far out as the farthest that was seen.
UNSEEN = 2


@dataclass(frozen=True)
class Prediction:
    """That `first` has the larger `metric` or, given a `margin`, that the two differ by less than that share."""

    id: str
    text: str
    source: str
    metric: str
    first: str
    second: str
    margin: float | None = None

    def gaps(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore", divide="ignore"):
            return first - second if self.margin is None else first / second - 1

    def outcome(self, gap: Interval) -> str:
        return statistics.is_positive(gap) if self.margin is None else statistics.is_within(gap, self.margin)


@dataclass(frozen=True)
class Run:
    arm: str
    seed: int
    metrics: dict[str, float]


@dataclass(frozen=True)
class Comparison:
    prediction: Prediction
    difference: Interval
    outcome: str


@dataclass(frozen=True)
class Answer:
    """`word` is yes, no or inconclusive."""

    id: str
    question: str
    word: str
    reason: str


@dataclass(frozen=True)
class BlockResult:
    """`arms` holds each arm's mean of each metric, with an uncorrected 95% interval. The recipe fills in the rest."""

    block: str
    protocol: str
    device: str
    runs: tuple[Run, ...]
    arms: dict[str, dict[str, Interval]]
    comparisons: tuple[Comparison, ...]
    answers: tuple[Answer, ...] = ()
    cautions: tuple[str, ...] = ()
    preflight: tuple[tuple[str, str], ...] = ()

    @property
    def metrics(self) -> dict[str, str]:
        """Those that were measured, with their labels."""
        return {metric: label for metric, label in METRICS.items() if metric in next(iter(self.arms.values()))}


def _values(runs: Sequence[Run], arm: str, metric: str) -> np.ndarray:
    return np.array([run.metrics[metric] for run in sorted(runs, key=lambda run: run.seed) if run.arm == arm])


def summarise(runs: Sequence[Run], rows: RowScores | None = None) -> dict[str, dict[str, Interval]]:
    """Each arm's mean of each metric. Where `rows` has its scores, the interval allows for the draw of the rows."""

    def found(arm: str, metric: str) -> Interval:
        by_seed = _values(runs, arm, metric)
        if not rows or (arm, metric) not in rows:
            return statistics.interval(by_seed, TRAINING_ALARM)
        limits = (0, 1) if metric.endswith("accuracy") else (-np.inf, 1)
        return scored(by_seed, rows[arm, metric], limits, TRAINING_ALARM)

    with np.errstate(invalid="ignore"):
        arms = dict.fromkeys(run.arm for run in runs)
        return {arm: {metric: found(arm, metric) for metric in runs[0].metrics} for arm in arms}


def over_seeds_and_rows(by_seed: np.ndarray, by_row: np.ndarray, alarm: float) -> Interval:
    """All seeds are scored on the same rows, so they can agree on a gap that other rows would not show."""
    parts = np.array([gaps.var(ddof=1) / len(gaps) for gaps in (by_seed, by_row)])
    if not parts.sum() > 0:
        return statistics.interval(by_seed, alarm)
    # Welch and Satterthwaite's degrees of freedom. Noise that is one seed's on one row counts twice, which is safe.
    freedom = 1 / (np.square(parts / parts.sum()) / [len(by_seed) - 1, len(by_row) - 1]).sum()
    return statistics.around(float(by_seed.mean()), float(np.sqrt(parts.sum())), int(freedom + 1e-9) + 1, alarm)


def scored(by_seed: np.ndarray, by_row: np.ndarray, limits: tuple[float, float], alarm: float) -> Interval:
    """The interval of a mean score over seeds and single rows, which holds when the rows are few or all alike.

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


def compare(
    runs: Sequence[Run], predictions: Sequence[Prediction], rows: RowScores | None = None
) -> tuple[Comparison, ...]:
    """Bonferroni's correction: all the intervals hold together with probability 1 − TRAINING_ALARM.

    Where `rows` has both arms' scores, the interval allows for the draw of the rows.
    """
    comparisons, alarm = [], TRAINING_ALARM / len(predictions)
    for prediction in predictions:
        keys = [(arm, prediction.metric) for arm in (prediction.first, prediction.second)]
        gaps = prediction.gaps(*(_values(runs, *key) for key in keys))
        with np.errstate(invalid="ignore"):
            if rows and all(key in rows for key in keys):
                most = 1 if prediction.metric.endswith("accuracy") else np.inf
                found = scored(gaps, rows[keys[0]] - rows[keys[1]], (-most, most), alarm)
            else:
                found = statistics.interval(gaps, alarm)
        comparisons.append(Comparison(prediction, found, prediction.outcome(found)))
    return tuple(comparisons)
